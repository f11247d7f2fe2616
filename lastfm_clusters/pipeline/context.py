"""What one command runs with: settings, the store, the user's overrides, locks and progress reporting."""

import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from ..config import Settings
from ..exceptions import Failure
from ..fileio import write_files
from ..models import ProgressTracker, ignore_progress
from ..output_files import resolve_output_directory
from ..sources import Source
from ..store.database import Store, open_store
from ..store.source_states import SourceState
from ..tags.overrides import Overrides, load_overrides
from ..text import format_duration

logger = logging.getLogger(__name__)

# A log level between INFO and WARNING, which even a quiet command shows if standard error is a terminal.
INTERACTIVE = 25
# Seconds of waiting for a lock before an INTERACTIVE message, then before a warning, then before failing.
LOCK_NOTICE_SECONDS, LOCK_WARNING_SECONDS, LOCK_TIMEOUT_SECONDS = 1, 20, 1800


class Context:
    """The state of one command or library call. Create it with `open_context`."""

    def __init__(self, settings: Settings, store: Store, track_progress: ProgressTracker) -> None:
        self.settings = settings
        self.store = store
        self.track_progress = track_progress
        self.data_directory = settings.data_directory
        # Taken before any wait, so that what an overlapping run fetches in the meantime counts as fresh.
        self.started_at = time.time()

    @cached_property
    def overrides(self) -> Overrides:
        """The contents of corrections.toml."""
        return load_overrides(self.data_directory)

    def get_source_directory(self, source: Source) -> Path:
        """Return the default directory for `source`'s output files."""
        return self.data_directory / source.directory_name

    def resolve_output_directory(self, source: Source, output_directory: Path | None, names: Iterable[str]) -> Path:
        """Return --out or `source`'s directory. Raise InputError if one of `names` may not be replaced there."""
        return resolve_output_directory(output_directory, self.get_source_directory(source), names, source.path)

    def write_figure(self, source: Source, output_directory: Path | None, name: str, content: str) -> None:
        """Write the figure of a command that saves no report, and log its path."""
        directory = self.resolve_output_directory(source, output_directory, [name])
        write_files(directory, {name: content})
        logger.info(f"Wrote the figure to {directory / name}")

    def load_state(self, source: Source) -> SourceState:
        """Return what `source` kept from earlier runs."""
        return self.store.source_states.load_state(source.key)

    def update_state(self, source: Source, columns: Mapping[str, str] | None, **changes: object) -> None:
        """Set SourceState fields of `source`. If `columns` is None, the stored ones stay. The caller commits."""
        if columns is not None:
            changes["columns"] = columns
        path = os.path.realpath(source.path) if source.path and source.kind == "file" else None
        self.store.source_states.update_state(source.key, path, **changes)

    @contextmanager
    def acquire_lock(self, job_name: str) -> Iterator[None]:
        """Hold the data directory's lock for `job_name`. The system releases the lock of a killed process."""
        # Deferred, because clustering a tag table or the sample takes no lock.
        from filelock import FileLock, Timeout

        self.store.create_file()
        path = self.data_directory / f"{job_name}.lock"
        lock = FileLock(path)

        def try_acquire(timeout: float) -> bool:
            with suppress(Timeout):
                lock.acquire(timeout=timeout)
            return lock.is_locked

        if not try_acquire(LOCK_NOTICE_SECONDS):
            logger.log(INTERACTIVE, f"Waiting for another {job_name} in {self.data_directory} to finish.")
            if not try_acquire(LOCK_WARNING_SECONDS):
                logger.warning(f"Still waiting for {path}, for at most {format_duration(LOCK_TIMEOUT_SECONDS)}.")
                if not try_acquire(LOCK_TIMEOUT_SECONDS):
                    raise Failure(
                        f"Timed out after {LOCK_TIMEOUT_SECONDS} s acquiring {path}. Another {job_name} is "
                        "running. Let it finish, or stop it, and try again."
                    )
        try:
            yield
        finally:
            lock.release()


@contextmanager
def open_context(track_progress: ProgressTracker = ignore_progress, use_store: bool = True) -> Iterator[Context]:
    """Read the settings, and yield a Context whose store is open for the block. Without `use_store`, it is empty."""
    settings = Settings()
    with open_store(settings.data_directory, use_store) as store:
        yield Context(settings, store, track_progress)
