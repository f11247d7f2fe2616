"""Atomic replacement of a set of files: a kill leaves each file complete, and an error restores all."""

import errno
import os
import re
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .exceptions import Failure

# Temporary files older than this were left by a killed process.
STALE_TEMPORARY_SECONDS = 3600


def write_files(directory: Path, contents: Mapping[str, str]) -> None:
    """Replace the files in `directory` with `contents`, which maps file names to text."""
    with replace_files(directory, contents):
        pass


@contextmanager
def replace_files(directory: Path, contents: Mapping[str, str]) -> Iterator[None]:
    """Replace the files in the order of `contents`, then run the body. Restore them if either step raises.

    The body is for committing a transaction, so that the files and the store change together.
    """
    try:
        with ExitStack() as rollback:
            try:
                directory.mkdir(parents=True, exist_ok=True)
                for name, text in contents.items():
                    _write_temporary_file(directory / name, text)
                for name in contents:
                    _replace_with_rollback(directory / name, rollback)
            except OSError as error:
                raise Failure(f"Cannot write to {directory}: {error.strerror}. Its files are unchanged.") from error
            yield
            rollback.pop_all()
    finally:
        _remove_temporary_files(directory)


def _get_temporary_path(path: Path, role: str) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.{role}.partial")


def _write_temporary_file(path: Path, text: str) -> None:
    if path.is_dir():
        raise OSError(errno.EISDIR, f"{path.name} is a directory")
    temporary_path = _get_temporary_path(path, "new")
    with temporary_path.open("wb") as file:
        # The mode is copied first, so that private content is never readable by others.
        with suppress(FileNotFoundError):
            temporary_path.chmod(stat.S_IMODE(path.stat().st_mode))
        # A playlist can list a file whose name is not UTF-8.
        file.write(text.encode(errors="surrogateescape"))
        file.flush()
        os.fsync(file.fileno())


def _replace_with_rollback(path: Path, rollback: ExitStack) -> None:
    backup_path, existed = _get_temporary_path(path, "old"), path.exists()
    # A hard link needs no disk space. On a file system without links, the new file stays after an error.
    with suppress(OSError):
        os.link(path, backup_path)
    os.replace(_get_temporary_path(path, "new"), path)

    @rollback.callback
    def restore_file() -> None:
        with suppress(OSError):
            if existed:
                os.replace(backup_path, path)
            else:
                path.unlink()


def _remove_temporary_files(directory: Path) -> None:
    """Remove this process's temporary files, and the stale ones of any other."""
    for path in directory.glob(".*.partial"):
        if match := re.fullmatch(r"\..+\.(\d+)\.(new|old)\.partial", path.name):
            with suppress(OSError):
                if int(match[1]) == os.getpid() or time.time() - path.stat().st_ctime > STALE_TEMPORARY_SECONDS:
                    path.unlink()
