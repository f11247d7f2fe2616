"""Decoding of text files whose encoding is unknown."""

import io
from pathlib import Path
from typing import IO

import chardet

from .exceptions import InputError

LEGACY_ENCODING_NAMES = {
    "cp1252": "Windows-1252",
    "cp1251": "Windows-1251",
    "cp1250": "Windows-1250",
    "cp932": "Shift JIS",
}
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", *LEGACY_ENCODING_NAMES)
REPLACEMENT_CHARACTER = "\ufffd"
SAMPLE_BYTES = 2**16
MAX_SETTINGS_BYTES = 10**7


def detect_encoding(stream: IO[bytes]) -> str:
    """Return the one of ENCODINGS that best matches the bytes of `stream`."""
    sample = _read_sample(stream)
    result = chardet.detect(sample, include_encodings=ENCODINGS, no_match_encoding="utf-8", compat_names=False)
    return result["encoding"] or "utf-8"  # None means binary data.


def read_settings_file(path: Path) -> str:
    """Return the text of a small file, such as `.env`. It is opened once, so it may be a FIFO."""
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_SETTINGS_BYTES + 1)
        if len(content) > MAX_SETTINGS_BYTES:
            raise InputError(f"it exceeds the limit of {MAX_SETTINGS_BYTES:,} bytes")
        text = content.decode(detect_encoding(io.BytesIO(content)), "replace").lstrip("\ufeff")
        if "\0" in text:
            raise InputError("it is not text. Save it as UTF-8")
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    return text


def _read_sample(stream: IO[bytes]) -> bytes:
    """Return the first SAMPLE_BYTES of whole non-ASCII lines. ASCII lines would dilute the statistics."""
    sample = bytearray()
    while block := stream.read(SAMPLE_BYTES) + stream.readline(SAMPLE_BYTES):
        if _is_non_ascii(block):
            for line in filter(_is_non_ascii, block.splitlines(keepends=True)):
                sample += line
                if len(sample) >= SAMPLE_BYTES:
                    return bytes(sample)
    return bytes(sample)


def _is_non_ascii(content: bytes) -> bool:
    return not content.isascii() or b"\0" in content
