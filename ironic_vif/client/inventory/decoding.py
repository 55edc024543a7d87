"""Turn a file's bytes into text."""

import math

import charset_normalizer

from ironic_vif.client.inventory.entries import Notes, Unreadable

_ENCODINGS = [
    *("utf_8", "cp1252"),
    *(f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_le", "_be")),
]
_BINARY = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook. Save it as .xlsx or as CSV",
    b"\x1f\x8b": "compressed. Unpack it first",
    b"$ANSIBLE_VAULT": "encrypted with Ansible Vault. Decrypt it first",
}


def _rank(reading: charset_normalizer.CharsetMatch) -> tuple[bool, ...]:
    """Valid UTF-8 is UTF-8, unless it is full of the zeros of a wider encoding."""
    others = (each not in reading.could_be_from_charset for each in ("utf_8", "cp1252"))
    return "\0" in str(reading)[:2], *others


def text(notes: Notes, data: bytes) -> str:
    for start, kind in _BINARY.items():
        if data.startswith(start):
            raise Unreadable(0, f"This file is {kind}.")
    # An inventory is no prose, so how natural a reading looks only breaks ties.
    readings = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(readings, key=_rank, default=None)
    if best is None:
        raise Unreadable(0, "This is not text in UTF-8, UTF-16, UTF-32 or Windows-1252.")
    if best.encoding == "cp1252" and not data.isascii():
        notes.warnings.append((0, "This is not UTF-8, so it was read as Windows-1252."))
    found = str(best).lstrip("\ufeff").rstrip("\x1a\0")
    if "\0" in found:
        raise Unreadable(found.count("\n", 0, found.index("\0")) + 1, "This is not a text file.")
    if not found.strip():
        raise Unreadable(0, "The file is empty.")
    return found
