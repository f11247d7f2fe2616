"""Size limits on input files. docs/files.md gives the reasons."""

from ..exceptions import InputError

MAX_FILE_BYTES = 10**9
MAX_IN_MEMORY_BYTES = 200 * 10**6
MAX_FILES = 10_000
MAX_AUDIO_FILES = 500_000
MAX_DIRECTORY_ENTRIES = 2_000_000
MAX_ZIP_DEPTH = 3
MAX_ARTISTS = 250_000
MAX_TRACKS = 1_000_000
MAX_TAGS = 250_000
MAX_NUMERIC_ROWS = 250_000
MAX_NAME_LENGTH = 2000
MAX_LINE_LENGTH = 2**16
MAX_RECORD_LENGTH = 10**7
MAX_NESTING_DEPTH = 100
MAX_WORKBOOK_CELLS = 8 * 10**6


def check_limit(count: int, limit: int, unit: str, remedy: str = "Split the input, or remove rows") -> None:
    """Raise InputError if `count` exceeds `limit`. `unit` and `remedy` complete the message."""
    if count > limit:
        raise InputError(f"the input exceeds the limit of {limit:,} {unit}. {remedy}")
