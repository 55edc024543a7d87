"""Keep users' text from acting on a terminal or a spreadsheet."""

import re
from collections.abc import Sequence

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# A spreadsheet that splits on another separator starts a new cell there.
_SEPARATOR = r"([;\t\r\n])"
_BLANKS = re.compile(r"""[;\s"'][\s"']*(?P<formula>[=+\-@])?""")


class Words(list[object]):
    """A cell that is a list in JSON and YAML, and elsewhere its items with commas between them."""

    def __str__(self) -> str:
        return ", ".join(map(str, self))

    def as_data(self) -> list[object]:
        return [dict(each) if isinstance(each, dict) else each for each in self]


def printable(text: str) -> str:
    """Spell out control characters, and those that hide or reorder text."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def guard_cell(text: str, *, always: bool = False) -> str:
    """Mark what could be a formula as text, with the apostrophe that spreadsheets know."""
    guarded = _before_formulas(_SEPARATOR, r"\1'", text)
    if always or guarded != text or text.startswith("'") or _FORMULA.match(text):
        return f"'{guarded}"
    return text


def unguard_cell(cell: str) -> str:
    return _before_formulas(f"{_SEPARATOR}'", r"\1", cell[1:]) if cell.startswith("'") else cell


def _before_formulas(old: str, new: str, text: str) -> str:
    """Replace within the blanks before a formula. A lookahead would take quadratic time."""
    return _BLANKS.sub(lambda run: re.sub(old, new, run[0]) if run["formula"] else run[0], text)


def some(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def of_node(label: str, message: str) -> str:
    return message if message.startswith(f"Node {label} ") else f"Node {label}: {message}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
