"""Check the keys of a mapping in a declaring file, and convert their values."""

import difflib
from collections.abc import Iterator
from typing import Any

from ironic_vif.client.inventory import fields
from ironic_vif.client.inventory.entries import Entry, Notes
from ironic_vif.model import errors


def word(value: Any) -> str:
    if value is None or not (text := fields.word(value)):
        raise errors.Invalid("is empty.")
    return text


def listed(convert: fields.Convert) -> fields.Convert:
    def each(value: Any) -> list[Any]:
        if value == []:
            raise errors.Invalid("is empty.")
        return list(map(convert, value if isinstance(value, list) else [value]))

    return each


def number(lowest: int, highest: int) -> fields.Convert:
    def convert(value: Any) -> int:
        text = word(value)
        if not (text.isdecimal() and len(text) < 9 and lowest <= int(text) <= highest):
            raise errors.Invalid(f"{text[:80]!r} is not a number from {lowest} to {highest}.")
        return int(text)

    return convert


def items(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise errors.Invalid("must be a list. Write [] for none.")
    return value


def with_lines(given: Any) -> Iterator[tuple[int, Any]]:
    return zip(getattr(given, "lines", ()), given, strict=True)


def checked(
    notes: Notes, line: int, what: str, source: Any, known: dict[str, fields.Convert]
) -> Entry:
    entry = Entry(line)
    if not isinstance(source, Entry):
        notes.problem(line, f"{what} must be a mapping. It takes: {', '.join(known)}.")
        return entry
    for key, value in source.items():
        at = source.line_of(key)
        try:
            if key in known:
                entry.put(key, known[key](value), at)
            elif meant := difflib.get_close_matches(key.lower(), known, 1):
                notes.problem(at, f"{key!r} is not known. Did you mean {meant[0]!r}?")
            else:
                notes.problem(at, f"{key!r} is not known. {what} takes: {', '.join(known)}.")
        except errors.Invalid as error:
            notes.problem(at, f"{key}: {error}")
    return entry
