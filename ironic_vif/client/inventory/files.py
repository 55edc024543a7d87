"""Recognise an inventory file by its content, read it, and check it as a whole."""

import codecs
import re
from collections.abc import Iterable

from ironic_vif.client.inventory import documents, entries, nested, sheet
from ironic_vif.client.inventory.entries import Entry, Inventory, Unreadable

# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARY = {
    b"PK\x03\x04": "a workbook or a ZIP archive. Save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"$ANSIBLE_VAULT": "encrypted with Ansible Vault. Decrypt it first",
}
_REMARKS = r"(?:\s|//[^\n]*+|#[^\n]*+|/\*.*?\*/)*+"
_JSON_START = re.compile(rf'{_REMARKS}(?:\[{_REMARKS})?\{{{_REMARKS}["}}]', re.DOTALL)
_YAML_LINE = re.compile(r"^(?:---|[ \t]*(?:- |[\[{])|[^,;|#\n]+:[ \t]*$|\w+: +[\[{])", re.MULTILINE)
# What comes along when a file is pasted from a wiki or a chat.
_FENCE = re.compile(r"^```\w*(?=\r?$)", re.MULTILINE)
_PASTED_SPACE = re.compile(r"^([ -]*[\w.-]+:)\u00a0", re.MULTILINE)


def read(data: bytes) -> Inventory:
    inventory = Inventory()
    try:
        _parse(inventory, _decode(inventory, data))
    except Unreadable as error:
        inventory.problem(error.line, str(error))
        inventory.nodes.clear()
    if not inventory.nodes and not inventory.problems:
        inventory.warnings.append((0, "The file lists no node."))
    _check_unique(inventory)
    _check_cables(inventory)
    return inventory


def _decode(inventory: Inventory, data: bytes) -> str:
    for start, kind in _BINARY.items():
        if data.startswith(start):
            raise Unreadable(0, f"This file is {kind}.")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        if encoding:
            raise Unreadable(line, f"The file starts as {encoding}, but is damaged.") from None
        inventory.warnings.append((line, "This is not UTF-8, so it was read as Windows-1252."))
        text = data.decode("cp1252", "replace")
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\0" in text:
        raise Unreadable(text.count("\n", 0, text.index("\0")) + 1, "This is not a text file.")
    if not text.strip():
        raise Unreadable(0, "The file is empty.")
    return text


def _parse(inventory: Inventory, text: str) -> None:
    if _FENCE.match(text):
        text = _FENCE.sub("", text)
    # Only a sheet keeps its line ends, as a quoted cell may hold one.
    nested_text = re.sub(r"\r\n?", "\n", text)
    if _JSON_START.match(nested_text):
        found = documents.read_json(inventory, nested_text)
    elif (layout := sheet.find_layout(text)) and not _is_comment_in_yaml(text, layout):
        sheet.read(inventory, text, layout)
        return
    elif _YAML_LINE.search(nested_text):
        found = documents.read_yaml(inventory, _PASTED_SPACE.sub(r"\1 ", nested_text))
    else:
        raise sheet.explain_no_header(text)
    for document in found:
        nested.read(inventory, document)


def _is_comment_in_yaml(text: str, layout: sheet.Layout) -> bool:
    first = layout.header[0] if layout.header else ""
    return ("#" in first or ": " in first) and bool(re.search(r"^[\w.-]+:\s*$", text, re.MULTILINE))


def _check_unique(inventory: Inventory) -> None:
    """The service sees the file in parts, so it cannot find what two parts share."""
    nodes = inventory.nodes
    for key in ("name", "uuid"):
        _each_once(inventory, f"node {key}", ((node, key, node.get(key)) for node in nodes))
    for kind in ("portgroups", "ports"):
        for key in ("name", "uuid", "address"):
            noun = "MAC address" if key == "address" else f"{kind[:-1]} {key}"
            given = ((nic, key, nic.get(key)) for nic in entries.nics(nodes, kind))
            if (kind, key) == ("portgroups", "name"):
                given = (
                    (b, key, entries.stored_name(n, b)) for n in nodes for b in n["portgroups"]
                )
            _each_once(inventory, noun, given)


def _each_once(
    inventory: Inventory, noun: str, values: Iterable[tuple[Entry, str, str | None]]
) -> None:
    first: dict[str, int] = {}
    for entry, key, value in values:
        if value in first:
            message = f"The {noun} {value!r} is already on line {first[value]}."
            inventory.problem(entry.line_of(key), message)
        elif value:
            first[value] = entry.line_of(key)


def _check_cables(inventory: Inventory) -> None:
    """Only a warning: the partitions of one physical NIC do share a switch port."""
    first: dict[tuple[str | None, ...], Entry] = {}
    for port in entries.nics(inventory.nodes, "ports"):
        link = port.get("local_link_connection", {})
        if link.get("switch_id") and link.get("port_id"):
            place = tuple(link.get(key) for key in ("switch_id", "switch_info", "port_id"))
            other = first.setdefault(place, port)
            if other["address"] != port["address"]:
                where = f"{place[1] or place[0]} {place[2]}"
                message = f"The NIC on line {other.line} is on switch port {where} too."
                inventory.warnings.append((port.line, message))
