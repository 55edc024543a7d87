"""Cabling sheets: CSV and its kin, with one row for each NIC."""

import csv
import io
import itertools
import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ironic_vif.client.inventory import fields
from ironic_vif.client.inventory.columns import COLUMNS, name_columns
from ironic_vif.client.inventory.entries import Entry, Inventory, Unreadable, label
from ironic_vif.client.text import unguard_cell
from ironic_vif.model import addresses

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
PLACEHOLDERS = {"-", "--", "\u2013", "\u2014", "n/a", "na", "none", "null", "nan", "\\n"}

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# What a spreadsheet makes of a switch port such as 1/12.
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(?:[- ]\d+)?|{_MONTH}[- ]\d+"
    r"|\d{4}-\d\d-\d\d.*|\d\d?[/.]\d\d?[/.]20\d\d",
    re.IGNORECASE,
)
_ERROR_CELL = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|#+)|=.+")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_RULE = re.compile(r"[-=+:| ]*")
_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
# Bifrost's former CSV: MAC, BMC user, password and address, five more cells, UUID, name.
_OLD_BIFROST: list[str | None] = ["mac", *[None] * 8, "node_uuid", "node"]


class Layout(NamedTuple):
    separator: str
    # How many lines stand above the header.
    skip: int
    # None for a sheet with no header.
    header: list[str] | None


def _rows(lines: list[str], separator: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _lines(text: str) -> list[str]:
    return list(io.StringIO(text, newline=""))


def find_layout(text: str) -> Layout | None:
    """Where the header is, if this text is a sheet."""
    lines = _lines(text[:100_000])[:HEADER_WITHIN_LINES]
    for skip, separator in itertools.product(range(len(lines)), SEPARATORS):
        header = next(_rows(lines[skip:], separator))
        names = name_columns(header)
        if "mac" in names and ("node" in names or "node_uuid" in names):
            return Layout(separator, skip, header)
    for skip, line in enumerate(lines):
        cells = next(_rows([line], ","))
        if len(cells) >= len(_OLD_BIFROST) and addresses.parse_mac(cells[0]):
            return Layout(",", skip, None)
    return None


def explain_no_header(text: str) -> Unreadable:
    lines = _lines(text[:100_000])[:HEADER_WITHIN_LINES]
    for (number, line), separator in itertools.product(enumerate(lines, 1), SEPARATORS):
        names = name_columns(next(_rows([line], separator)))
        if len(names) > 1 and ("mac" in names or "node" in names):
            missing = "node" if "mac" in names else "mac"
            return Unreadable(
                number, f"The header has no column {missing!r}. A sheet has one row for each NIC."
            )
    return Unreadable(
        1,
        "No header row was found. It needs the columns node and mac, separated by commas, "
        "semicolons, tabs or bars.",
    )


def _records(text: str, layout: Layout) -> list[tuple[int, list[str]]]:
    """Each row with its first line. Strict, as an open quote would swallow the rows after it."""
    padding = re.compile(rf'(?<=[^"]") +(?=[{layout.separator}\r\n]|\Z)')
    for attempt in (text, padding.sub("", text)):
        reader = _rows(_lines(attempt)[layout.skip :], layout.separator, strict=True)
        records, line = [], layout.skip + 1
        try:
            for cells in reader:
                records.append((line, cells))
                line = layout.skip + reader.line_num + 1
        except csv.Error as error:
            failure = Unreadable(line, f"The quotes of this row do not pair up ({error}).")
        else:
            return records
    raise failure


def read(inventory: Inventory, text: str, layout: Layout) -> None:
    records = _records(text, layout)
    for number, above in enumerate(_lines(text)[: layout.skip], 1):
        cells = above.split(layout.separator)
        if not above.startswith("#") and any(addresses.parse_mac(c.strip('"')) for c in cells):
            inventory.problem(number, "This row has a MAC address but stands above the header.")
    if layout.header is None:
        names = _OLD_BIFROST + [None] * max(len(cells) for _, cells in records)
        inventory.secrets_dropped += len(records)
    else:
        names = _read_header(inventory, *records.pop(0))
        _tell_switch_id_from_name(names, records)
    builder = _Builder(inventory, "portgroup" in names)
    for line, cells in records:
        filled = [cell.strip(fields.INVISIBLE) for cell in cells if cell.strip(fields.INVISIBLE)]
        if not filled or cells == layout.header or _is_remark(filled):
            continue
        if any(cell.strip() for cell in cells[len(names) :]):
            message = f"This row has {len(cells)} cells, but the header has {len(names)}."
            inventory.problem(line, f"{message} Quote a value that holds {layout.separator!r}.")
        else:
            builder.add(line, {n: cell for n, cell in zip(names, cells, strict=False) if n})


def _is_remark(filled: list[str]) -> bool:
    comment = filled[0].startswith("#") and not _ERROR_CELL.fullmatch(filled[0])
    return comment or all(map(_RULE.fullmatch, filled))


def _read_header(inventory: Inventory, line: int, header: list[str]) -> list[str | None]:
    names = name_columns(header)
    for place, (cell, name) in enumerate(zip(header, names, strict=True)):
        if name is None and re.fullmatch(
            r"(nic)?\d*mac(address)?\d*", re.sub(r"[\W_]", "", cell.lower())
        ):
            inventory.problem(line, f"The column {cell!r} holds more NICs. Give each its own row.")
        elif name is None and cell.strip():
            fields.ignore(inventory, line, cell.strip(), COLUMNS.keys() - set(names))
        elif name and name in names[:place]:
            first = header[names.index(name)]
            raise Unreadable(line, f"The columns {first!r} and {cell!r} both mean {name}.")
    return names


def _tell_switch_id_from_name(
    names: list[str | None], records: list[tuple[int, list[str]]]
) -> None:
    """A sheet's only switch column is the id if it holds nothing but MAC addresses."""
    if "switch_info" in names and "switch_id" not in names:
        place = names.index("switch_info")
        values = {cell.strip() for _, cells in records for cell in cells[place : place + 1]}
        if all(map(addresses.parse_mac, values - {""})):
            names[place] = "switch_id"


def cell_text(cell: str, name: str) -> str | None:
    """What a cell says; None if nothing. After an apostrophe, it is taken as it stands."""
    if cell.startswith("'"):
        return unguard_cell(cell) or None
    text = cell.strip(fields.INVISIBLE)
    if wrapped := _TEXT_FORMULA.fullmatch(text):
        return wrapped[1] or None
    if not text or text.lower() in PLACEHOLDERS:
        return None
    if _ERROR_CELL.fullmatch(text):
        raise ValueError(f"{text[:80]!r} is a spreadsheet's formula or error, not a value.")
    if name == "port_id" and _DATE.fullmatch(text):
        raise ValueError(
            f"{text!r} looks like a port that a spreadsheet took for a date. "
            "Type it again with an apostrophe in front."
        )
    return text


class _Builder:
    """Gathers rows into nodes. The rows of a node need not stand together."""

    def __init__(self, inventory: Inventory, has_bonds: bool) -> None:
        self._inventory = inventory
        self._has_bonds = has_bonds
        self._nodes: dict[str, Entry] = {}

    def add(self, line: int, cells: dict[str, str]) -> None:
        known = len(self._inventory.problems)
        parts: dict[str, dict[str, Any]] = {"node": {}, "portgroup": {}, "port": {}, "link": {}}
        for name, value in self._values(line, cells):
            parts[COLUMNS[name].part][COLUMNS[name].field] = value
        if len(self._inventory.problems) > known:
            return
        about_node, about_bond, port, link = parts.values()
        if _UUID.fullmatch(about_node.get("name", "")):
            about_node.setdefault("uuid", about_node.pop("name").lower())
        if "name" not in about_node and "uuid" not in about_node:
            message = "This row names no node. If cells were merged, repeat the name in each row."
            self._inventory.problem(line, message)
            return
        if "address" not in port and (port or link or "uuid" not in about_node):
            self._inventory.problem(line, f"The row of {label(about_node)!r} has no MAC address.")
            return
        node = self._node(line, about_node)
        bond = self._bond(line, node, about_bond) if about_bond else None
        if link:
            port["local_link_connection"] = {**port.get("local_link_connection", {}), **link}
        if port:
            if self._has_bonds or bond is not None:
                port["portgroup"] = bond
            node["ports"].append(Entry(line, **port))

    def _values(self, line: int, cells: dict[str, str]) -> Iterator[tuple[str, Any]]:
        for name, cell in cells.items():
            how = COLUMNS[name].convert
            try:
                value = cell_text(cell, name)
                if value is not None and how in (fields.mapping, fields.link, fields.words):
                    value = _json_cell(value)
            except ValueError as error:
                self._inventory.problem(line, f"{name}: {error}")
                continue
            if value is not None:
                yield name, fields.convert(self._inventory, line, name, how, value)

    def _node(self, line: int, given: dict[str, Any]) -> Entry:
        keys = [given[key].casefold() for key in ("name", "uuid") if key in given]
        node = next((self._nodes[key] for key in keys if key in self._nodes), None)
        if node is None:
            node = self._inventory.add_node(Entry(line))
        for key in keys:
            self._nodes.setdefault(key, node)
        self._merge(line, "node", node, given)
        return node

    def _bond(self, line: int, node: Entry, given: dict[str, Any]) -> int | None:
        bonds: list[Entry] = node["portgroups"]
        keys = [key for key in ("local_name", "name", "uuid") if key in given]
        if not keys:
            self._inventory.problem(line, "This row describes a bond, but its portgroup is empty.")
            return None
        for place, bond in enumerate(bonds):
            if any(bond.get(key, "").casefold() == given[key].casefold() for key in keys):
                self._merge(line, "portgroup", bond, given)
                return place
        bonds.append(Entry(line, **given))
        return len(bonds) - 1

    def _merge(self, line: int, kind: str, entry: Entry, given: dict[str, Any]) -> None:
        for key, value in given.items():
            if key not in entry:
                entry.put(key, value, line)
            elif entry[key] != value:
                self._inventory.problem(
                    line,
                    f"The {kind}'s {key.removeprefix('local_')} is {value!r} here, "
                    f"but {entry[key]!r} on line {entry.line_of(key)}.",
                )


def _json_cell(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("must be written as JSON.") from None
