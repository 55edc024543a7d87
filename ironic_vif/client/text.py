"""Keep users' text from acting on a terminal or a spreadsheet."""

import re

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# A spreadsheet that splits on another separator starts a new cell there.
_FORMULA_INSIDE = re.compile(r"""([;\t\r\n])(?=[\s"']*[=+\-@])""")
_GUARD_INSIDE = re.compile(r"""([;\t\r\n])'(?=[\s"']*[=+\-@])""")


def printable(text: str) -> str:
    """Spell out control characters, and those that hide or reorder text."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def guard_cell(text: str, *, always: bool = False) -> str:
    """Mark what could be a formula as text, with the apostrophe that spreadsheets know."""
    guarded = _FORMULA_INSIDE.sub(r"\1'", text)
    if always or guarded != text or text.startswith("'") or _FORMULA.match(text):
        return f"'{guarded}"
    return text


def unguard_cell(cell: str) -> str:
    return _GUARD_INSIDE.sub(r"\1", cell[1:]) if cell.startswith("'") else cell


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
