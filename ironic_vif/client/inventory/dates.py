"""Recognise a switch port, such as 1/4 or 1:4, that a spreadsheet has made a date or a time."""

import functools
import re

import babel

# Those that Excel is sold in. More would only make a port's name a month by chance.
_LANGUAGES = (
    "ar bg ca cs da de el en es et eu fi fr gl he hi hr hu id it kk lt lv ms nb nl pl pt ro ru "
    "sk sl sr sr_Latn sv th tr uk vi"
)
_LONGEST = 100
_TIME = r"\d+:\d\d:\d\d(?:[.,]\d+)?|\d+:0\d|0\d:\d\d"
_IN_NUMBERS = re.compile(
    r"(?:19|20)\d\d[-/.] ?\d\d?[-/.] ?\d.*"
    r"|\d\d?[-/.] ?\d\d?[-/.] ?(?:19|20)\d\d(?:\D.*)?"
    r"|0\d[-/.]\d\d[-/.]\d\d|\d\d[-/.]0\d[-/.]\d\d"
    rf"|{_TIME}|\d\d?:\d\d(?::\d\d)?\s?[ap]\.? ?m\.?"
    r"|(?:\d+ ?[年月日년월일] ?){2,3}",
    re.IGNORECASE,
)
_WORD = r"[^\d\s/-]"
# No switch calls a port by a number and then a word, so this needs no list of months.
_DAY_FIRST = re.compile(rf"\d\d?[-./ ]+(?:de )?(?![.:]){_WORD}{{3,}}(?:[-/ ]+(?:de )?\d{{2,4}})?")
_MONTH_FIRST = re.compile(rf"({_WORD}{{3,}}?)[-./ ]+\d\d?(?:\d\d|,? \d{{4}})?\.?")


@functools.cache
def _months() -> frozenset[str]:
    """With the start of each, as spreadsheets shorten them in their own ways."""
    locales = map(babel.Locale.parse, _LANGUAGES.split())
    names = {
        name.casefold().rstrip(".")
        for locale in locales
        for context in ("format", "stand-alone")
        for width in ("abbreviated", "wide")
        for name in locale.months[context][width].values()
    }
    return frozenset({"mrz", *names, *(name[:end] for name in names for end in (3, 4))})


def is_date(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    if _IN_NUMBERS.fullmatch(text) or _DAY_FIRST.fullmatch(text):
        return True
    found = _MONTH_FIRST.fullmatch(text)
    return found is not None and found[1].casefold() in _months()
