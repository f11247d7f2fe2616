"""Convert a workbook's visible sheets to tab-separated text, which the CSV reader then handles."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ...exceptions import DamagedFileError
from .. import limits
from ..input_file import InputFile

# A cell element that has content. Self-closing cells hold only a style.
_XLSX_CELL = re.compile(rb"""<(?:\w+:)?c(?:\s[^<>]*?)?\sr=["']([A-Za-z]+)(\d{1,9})["'][^<>]*(?<!/)>(?!</)""")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def check_workbook_size(archive: ZipFile) -> None:
    """Raise InputError if an XLSX or ODS `archive` is too large, or its sheets span too many cells.

    calamine allocates the whole rectangle up to a sheet's last value, so this has to run before it.
    """
    unpacked_size = sum(member.file_size for member in archive.infolist())
    limits.check_limit(unpacked_size, limits.MAX_IN_MEMORY_BYTES, "bytes in a workbook", "Save the sheet as CSV")
    cell_count = 0
    for name in archive.namelist():
        if name == "content.xml":
            cell_count += _count_ods_cells(archive.read(name))
        elif name.endswith(".xml"):
            cell_count += _count_xlsx_cells(archive.read(name))
    _check_cell_count(cell_count)


def read_sheets(file: InputFile) -> Iterator[InputFile]:
    """Yield a text file for each visible sheet of the workbook `file` that has any value."""
    try:
        with file.open() as stream:
            workbook = CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        for metadata in workbook.sheets_metadata:
            if metadata.visible != SheetVisibleEnum.Visible:
                continue
            if text := _format_sheet(workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)):
                name = "/".join(filter(None, [file.name, f"sheet {metadata.name}"]))
                yield InputFile(name, partial(io.BytesIO, text.encode("utf-8-sig")), file.name)
    except (CalamineError, OverflowError) as error:
        raise _make_open_error(error) from error


def _make_open_error(cause: Exception) -> DamagedFileError:
    return DamagedFileError(f"it cannot be opened as a workbook ({cause}). Save it as CSV")


def _format_sheet(sheet: CalamineSheet) -> str:
    if not sheet.start or not sheet.end:
        return ""
    _check_cell_count((sheet.end[0] + 1) * (sheet.end[1] + 1))
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t")
    # Leading empty columns are restored, because --columns can number them.
    padding = [""] * sheet.start[1]
    for row in sheet.iter_rows():
        writer.writerow(padding + [f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row])
    return text.getvalue().rstrip()


def _check_cell_count(cell_count: int) -> None:
    remedy = "Delete any stray cell far from the table, or save the sheet as CSV"
    limits.check_limit(cell_count, limits.MAX_WORKBOOK_CELLS, "cells up to the last value of each sheet", remedy)


def _count_xlsx_cells(content: bytes) -> int:
    columns, row_count = {b""}, 0
    for match in _XLSX_CELL.finditer(content):
        columns.add(match[1])
        row_count = max(row_count, int(match[2]))
    column_count = 0
    for letter in max(columns, key=lambda column: (len(column), column)).upper():
        column_count = 26 * column_count + letter - ord("A") + 1
    return row_count * column_count


def _count_ods_cells(content: bytes) -> int:
    """ODS stores a run of equal rows or cells once, with a repeat count."""
    cell_count = row_index = row_count = column_count = 0
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(content)):
            if element.tag == f"{_ODS_TABLE}table-row":
                row_index += int(element.get(f"{_ODS_TABLE}number-rows-repeated", 1))
                column_index = 0
                for cell in element:
                    column_index += int(cell.get(f"{_ODS_TABLE}number-columns-repeated", 1))
                    if len(cell) or any(name.endswith("value-type") for name in cell.attrib):
                        row_count, column_count = row_index, max(column_count, column_index)
                element.clear()
            elif element.tag == f"{_ODS_TABLE}table":
                cell_count += row_count * column_count
                row_index = row_count = column_count = 0
    except (ElementTree.ParseError, ValueError) as error:
        raise _make_open_error(error) from error
    return cell_count
