"""Terminal output: results on standard output, and log messages and progress on standard error."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from ..pipeline.context import INTERACTIVE, Context, open_context
from ..text import sanitize_text

PACKAGE_LOGGER = logging.getLogger("lastfm_clusters")


class StderrHandler(logging.Handler):
    """Prints each log message on a line of standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        """Print `record`'s message."""
        _print_to_stderr(record.getMessage())


def print_result(text: str) -> None:
    """Write `text` to standard output in UTF-8, whatever the locale, like the report files."""
    click.echo(text.encode(), nl=False)


def print_error(message: str) -> None:
    """Print the message of the error that ends a command."""
    _print_to_stderr(f"Error: {message}")


@contextmanager
def open_command_context(quiet: bool = False) -> Iterator[Context]:
    """Yield a Context whose log messages and progress go to standard error.

    With `quiet`, only warnings are printed, and on a terminal also INTERACTIVE messages.
    """
    quiet_level = INTERACTIVE if sys.stderr.isatty() else logging.WARNING
    handler = StderrHandler()
    PACKAGE_LOGGER.setLevel(quiet_level if quiet else logging.INFO)
    PACKAGE_LOGGER.addHandler(handler)
    try:
        with open_context(_track_progress) as context:
            yield context
    finally:
        PACKAGE_LOGGER.removeHandler(handler)
        PACKAGE_LOGGER.setLevel(logging.NOTSET)


def _print_to_stderr(message: str) -> None:
    """An unwritable standard error does not fail the run."""
    try:
        print(sanitize_text(message), file=sys.stderr, flush=True)
    except OSError:
        # The text stays buffered, and flushing it at exit would set the exit status to 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


@contextmanager
def _track_progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    if not total or not sys.stderr.isatty():
        yield lambda step_count: None
        return
    # Deferred, because cron jobs and offline commands never show a progress bar.
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Last.fm's rate limit is per minute, so an estimate over a shorter period would oscillate.
    with Progress(*columns, console=Console(stderr=True), transient=True, speed_estimate_period=180) as progress:
        task = progress.add_task(label, total=total)
        yield lambda step_count: progress.advance(task, step_count)
