"""Read the cabling sheet of an Excel workbook."""

import datetime
import io
import re
import warnings
import zipfile
from typing import Any

import openpyxl
from openpyxl.worksheet.cell_range import CellRange

from ironic_vif.client.inventory import sheet
from ironic_vif.client.inventory.entries import Inventory, Unreadable

START = b"PK\x03\x04"
MOST_MEGABYTES = 50
MOST_CELLS = 2_000_000

# openpyxl makes each cell of these ranges as it loads them.
_RANGE = re.compile(rb"""(?:mergeCell|hyperlink|comment)\s[^<>]*?\bref\s*=\s*["']([^"'<>]+)""")
_TOO_LARGE = (
    f"A workbook may have {MOST_MEGABYTES} MB when unpacked, and {MOST_CELLS:,} cells in a sheet. "
    "Save the sheet as CSV."
)


def read(inventory: Inventory, data: bytes, name: str | None) -> None:
    """`name` chooses among the workbook's sheets."""
    sheets = {each.title: each for each in _load(data).worksheets}
    if name is not None and name not in sheets:
        raise Unreadable(0, f"There is no sheet {name!r}, only {', '.join(map(repr, sheets))}.")
    shown = [title for title, each in sheets.items() if each.sheet_state == "visible"]
    tables = {title: _records(sheets[title]) for title in ([name] if name else shown)}
    headers = {title: sheet.header_among(records) for title, records in tables.items()}
    found = {title: place for title, place in headers.items() if place is not None}
    if not found:
        raise Unreadable(0, "No sheet has a header row with the columns node and mac.")
    if len(found) > 1:
        titles = ", ".join(map(repr, found))
        raise Unreadable(0, f"The sheets {titles} all list NICs. Choose one with --sheet.")
    ((title, place),) = found.items()
    sheet.read_table(inventory, tables[title][:place], tables[title][place:])


def _load(data: bytes) -> Any:
    try:
        _check_size(zipfile.ZipFile(io.BytesIO(data)))
        # They are about styles and extensions, which mean nothing here.
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    except Unreadable:
        raise
    except Exception:  # For a damaged file, openpyxl raises whatever its parsers do.
        message = "This is a ZIP archive, but no whole .xlsx workbook. Save it as .xlsx or as CSV."
        raise Unreadable(0, message) from None


def _check_size(archive: zipfile.ZipFile) -> None:
    if sum(each.file_size for each in archive.infolist()) > MOST_MEGABYTES * 10**6:
        raise Unreadable(0, _TOO_LARGE)
    spans = (span for each in archive.infolist() for span in _RANGE.findall(archive.read(each)))
    sizes = (CellRange(span.decode()).size for span in spans)
    if sum(size["rows"] * size["columns"] for size in sizes) > MOST_CELLS:
        raise Unreadable(0, _TOO_LARGE)


def _records(table: Any) -> list[sheet.Record]:
    if table.max_row * table.max_column > MOST_CELLS:
        raise Unreadable(0, _TOO_LARGE)
    rows = [list(map(_text, cells)) for cells in table.iter_rows()]
    # A name that is merged down several rows is meant for each of them.
    for span in table.merged_cells.ranges:
        for cells in rows[span.min_row : span.max_row]:
            cells[span.min_col - 1] = rows[span.min_row - 1][span.min_col - 1]
    return list(enumerate(rows, 1))


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.timedelta):
        return f"{value // datetime.timedelta(hours=1)}:{value.seconds // 60 % 60:02}:00"
    if isinstance(value, float):
        return f"{value:.15G}"
    if isinstance(value, str) and cell.quotePrefix:
        return f"'{value}"
    return "" if value is None else str(value)
