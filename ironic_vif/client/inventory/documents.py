"""YAML and JSON, read into entries that keep their lines and their scalars' spelling.

An ordinary YAML loader takes 52:54:00:12:34:56 for a number in base 60, and drops a key
that is given twice without a word.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ironic_vif.client.inventory.entries import Entry, Notes, Unreadable
from ironic_vif.client.inventory.fields import Typed

MAX_DEPTH = 32
# The characters that aliases may stand for: so many, and so many times the file's own.
# Without a bound, a few lines expand to gigabytes.
ALIASED_FREELY, ALIASED_TIMES = 200_000, 50
# What a value costs beyond its characters.
VALUE_SIZE = 8

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {
    spelling(word): value
    for word, value in (("true", True), ("false", False), ("yes", True), ("no", False))
    for spelling in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# An unclosed string matches too, or the search would begin anew at each quote inside it.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|#[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_JSON_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}\n]|[^\s,:\[\]{{}}]+")

# A line, a kind ("{", "[", "end", "value" or "alias"), a value and an anchor.
Event = tuple[int, str, Any, str | None]


def read_yaml(notes: Notes, text: str) -> list[Any]:
    try:
        return _build(notes, _yaml_events(text), ALIASED_FREELY + ALIASED_TIMES * len(text))
    except yaml.MarkedYAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        tabs = "\t" in "".join(text.splitlines()[max(line - 1, 0) : line])
        hint = " Indent with spaces, not tabs." if tabs else ""
        raise Unreadable(line, f"This is not valid YAML: {error.problem}.{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise Unreadable(line, f"This is not valid YAML: {error.reason}.") from None


def read_json(notes: Notes, text: str) -> list[Any]:
    """Comments, trailing commas and several documents in a row are accepted."""
    for noise in (_COMMENT, _LAST_COMMA):
        text = noise.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    decoder, start = json.JSONDecoder(parse_int=str), re.compile(r"\S")
    end = 0
    try:
        while more := start.search(text, end):
            end = decoder.raw_decode(text, more.start())[1]
    except json.JSONDecodeError as error:
        message = (
            f"This is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."
        )
        raise Unreadable(error.lineno, message) from None
    except RecursionError:
        raise _too_deep(0) from None
    return _build(notes, _json_events(text))


def _too_deep(line: int) -> Unreadable:
    return Unreadable(line, f"The file is nested more than {MAX_DEPTH} levels deep.")


def _unquoted(text: str) -> str | None:
    if text in _NULLS:
        return None
    value = _BOOLEANS[text] if text in _BOOLEANS else _NUMBER.fullmatch(text) and json.loads(text)
    if value is None or not math.isfinite(value):
        return text
    typed = Typed(text)
    typed.value = value
    return typed


def _yaml_events(text: str) -> Iterator[Event]:
    for event in yaml.parse(text, _LOADER):
        line = event.start_mark.line + 1 if event.start_mark else 0
        if isinstance(event, yaml.ScalarEvent):
            if event.tag == "!vault":
                yield line, "value", None, event.anchor
            else:
                quoted = event.style or (event.tag or "").endswith(":str")
                yield line, "value", event.value if quoted else _unquoted(event.value), event.anchor
        elif isinstance(event, yaml.CollectionStartEvent):
            kind = "{" if isinstance(event, yaml.MappingStartEvent) else "["
            yield line, kind, None, event.anchor
        elif isinstance(event, yaml.CollectionEndEvent):
            yield line, "end", None, None
        elif isinstance(event, yaml.AliasEvent):
            yield line, "alias", event.anchor, None


def _json_events(text: str) -> Iterator[Event]:
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token[0] == '"':
            yield line, "value", json.loads(token) if "\\" in token else token[1:-1], None
        elif token in "{[":
            yield line, token, None, None
        elif token in "]}":
            yield line, "end", None, None
        else:
            yield line, "value", _unquoted(token), None


class Items(list[Any]):
    """A list that knows the line of each item."""

    __slots__ = ("lines",)

    def __init__(self) -> None:
        self.lines: list[int] = []


def _build(notes: Notes, events: Iterator[Event], most_aliased: int = 0) -> list[Any]:
    anchors: dict[str, tuple[Any, int]] = {}
    size = aliased = 0

    def items(depth: int) -> Items:
        nonlocal size, aliased
        found = Items()
        for line, kind, value, anchor in events:
            if kind == "end":
                break
            before, size = size, size + VALUE_SIZE + len(value or "")
            if kind == "alias":
                if value not in anchors:
                    raise Unreadable(line, "An alias (*) names no anchor. Quote the value.")
                value, weight = anchors[value]
                size, aliased = size + weight, aliased + weight
                if aliased > most_aliased:
                    limit = f"more than {ALIASED_TIMES} times its size"
                    raise Unreadable(line, f"The file's aliases (*) stand for {limit}.")
                if depth + _depth(value) > MAX_DEPTH:
                    raise _too_deep(line)
            elif kind != "value":
                if depth == MAX_DEPTH:
                    raise _too_deep(line)
                value = items(depth + 1)
                if kind == "{":
                    value = _mapping(notes, line, value)
            if anchor:
                anchors[anchor] = value, size - before
            found.append(value)
            found.lines.append(line)
        return found

    return [document for document in items(0) if document is not None]


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _mapping(notes: Notes, start: int, flat: Items) -> Entry:
    entry, bases = Entry(start), []
    for key, value, line in zip(flat[::2], flat[1::2], flat.lines[::2], strict=True):
        if not isinstance(key, str):
            raise Unreadable(line, "A key must be text. Is this a template that was not filled in?")
        if key == "<<":
            bases += value if isinstance(value, list) else [value]
        elif key in entry:
            notes.problem(line, f"{key!r} is already given on line {entry.line_of(key)}.")
        else:
            entry.put(str(key), value, line)
    for base in bases:
        if not isinstance(base, Entry):
            raise Unreadable(start, "'<<' must name a mapping.")
        for key in [key for key in base if key not in entry]:
            entry.put(key, base[key], base.line_of(key))
    return entry
