"""Read Apple Music libraries and Last.fm's XML as streams of records."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any
from xml.etree import ElementTree

from ...exceptions import DamagedFileError, InputError
from .. import limits
from ..columns import build_explicit_format
from ..formats import find_format
from ..input_file import BLOCK_CHARACTERS, InputFile
from .table import RecordTable, Table

_SAMPLE_RECORD_COUNT = 200
# A track is at plist/dict/dict/dict.
_PLIST_TRACK_DEPTH = 3


def detect_xml_table(file: InputFile, columns: Mapping[str, str] | None) -> Table:
    """Return the records in `file`. Raise InputError unless they match `columns` or a known format."""
    prefix = file.first_block[:1000]
    if re.search(r"<(!doctype html|html)", prefix, re.IGNORECASE):
        raise InputError("it is a web page. In Google Takeout, choose JSON as the format of the history")
    if "<plist" in prefix:
        parent_key = "plist"
    elif re.search("<(top)?artists", prefix):
        parent_key = "artist"
    else:
        parent_key = "track"
    iter_records = partial(_iter_records, file, parent_key)
    sample = islice(iter_records(), _SAMPLE_RECORD_COUNT)
    keys = list(dict.fromkeys(key for record in sample for key in _iter_keys(record)))
    format = build_explicit_format(keys, columns) if columns else find_format(keys, parent_key)
    if not format:
        raise InputError("it is XML, but neither an Apple Music library nor Last.fm's. Export the list as CSV")
    return RecordTable(file, format, keys, iter_records)


def _iter_keys(record: dict[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from (f"{key}.{child_key}" for child_key in value)
        else:
            yield key


def _iter_records(file: InputFile, parent_key: str) -> Iterator[dict[str, Any]]:
    """Yield the tracks of a plist, or each `parent_key` element in the structure of Last.fm's JSON."""
    parser: Any = ElementTree.XMLPullParser(("start", "end"))
    ancestors: list[ElementTree.Element] = []
    record_length = 0
    with file.open_text(BLOCK_CHARACTERS) as blocks:
        try:
            for block in blocks:
                record_length += len(block)
                limits.check_limit(record_length, limits.MAX_RECORD_LENGTH, "characters in one XML record")
                parser.feed(block if ancestors else block.lstrip())
                for event, element in parser.read_events():
                    if event == "start":
                        ancestors.append(element)
                        limits.check_limit(len(ancestors), limits.MAX_NESTING_DEPTH, "levels of nesting")
                        continue
                    ancestors.pop()
                    if parent_key == "plist" and len(ancestors) == _PLIST_TRACK_DEPTH:
                        if element.tag == ancestors[-1].tag == "dict":
                            yield _convert_plist_dict(element)
                    elif element.tag == parent_key and ancestors:
                        yield {"@attr": element.attrib} | {child.tag: _convert_element(child) for child in element}
                    else:
                        continue
                    # Release the finished record, so that memory use stays constant.
                    ancestors[-1].clear()
                    record_length = 0
            parser.close()
        except ElementTree.ParseError as error:
            raise DamagedFileError(f"the XML is invalid ({error}). Export it again") from error


def _convert_plist_dict(element: ElementTree.Element) -> dict[str, str]:
    pairs = zip(element[::2], element[1::2], strict=False)
    return {key.text or "": value.text or ("true" if value.tag == "true" else "") for key, value in pairs}


def _convert_element(element: ElementTree.Element) -> object:
    fields = element.attrib | {child.tag: child.text for child in element}
    return fields | {"#text": (element.text or "").strip()} if fields else element.text
