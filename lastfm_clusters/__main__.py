"""The entry point, which turns exceptions into messages and exit statuses."""

import gc
import os
import sys
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType

from .exceptions import Failure, InputError

PROGRAM_NAME = "lastfm-clusters"
INTERRUPTED_STATUS = 130
# Importing scipy.sparse imports every NumPy submodule. These unused ones take most of that time.
UNUSED_NUMPY_MODULES = ("numpy.f2py", "numpy.ma", "numpy.testing", "numpy.polynomial", "numpy.ctypeslib")


def main() -> None:
    """Run the command in sys.argv, and exit with its status."""
    # A run is short and creates few reference cycles, and its matrix products are too small for BLAS threads.
    gc.set_threshold(1_000_000)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    defer_imports(UNUSED_NUMPY_MODULES)
    # sys.stderr is None when file descriptor 2 is closed.
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    try:
        status = run_command(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED_STATUS
    if status and threading.active_count() > 1:
        # A normal exit would wait for the worker threads, which may be retrying requests for minutes.
        with suppress(OSError):
            sys.stderr.flush()
        os._exit(status)
    # This skips the garbage collection at exit.
    gc.freeze()
    sys.exit(status)


def run_command(arguments: list[str]) -> int:
    """Run the command line `arguments`, and return the exit status."""
    # Imported here so that `main` handles Ctrl-C during start-up, and configures the process first.
    import click

    from .cli.commands import cli
    from .cli.console import print_error

    try:
        # Click's own entry point prints an extra line on Ctrl-C, so it is used only for shell completion.
        if "_LASTFM_CLUSTERS_COMPLETE" in os.environ:
            cli.main(arguments, PROGRAM_NAME)
        with cli.make_context(PROGRAM_NAME, arguments) as context:
            cli.invoke(context)
    except click.exceptions.Exit as exit_request:
        return exit_request.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except BrokenPipeError:
        # The reader closed the pipe. Without this, flushing the rest at exit would print an error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Failure as error:
        print_error(str(error))
        return 2 if isinstance(error, InputError) else 1
    except OSError as error:
        print_error(f"Cannot use {error.filename or 'the output'}: {error.strerror}.")
        return 1
    except MemoryError:
        print_error("Out of memory. Use fewer artists, fewer tags or a smaller k.")
        return 1
    return 0


class _LazyModuleFinder:
    """A `sys.meta_path` finder that wraps the loaders of `module_names` in `LazyLoader`."""

    def __init__(self, module_names: Collection[str]) -> None:
        self._module_names = module_names

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in self._module_names else None
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


def defer_imports(module_names: Collection[str]) -> None:
    """Make each of `module_names` execute on its first attribute access instead of on import.

    This affects the whole process, so the library must not call it.
    """
    sys.meta_path.insert(0, _LazyModuleFinder(module_names))


if __name__ == "__main__":
    main()
