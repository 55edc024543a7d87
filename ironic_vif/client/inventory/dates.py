"""Recognise a switch port, such as 1/4 or 1:4, that a spreadsheet has made a date or a time."""

import re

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
# Each language has its own months, such as ene-49, so it is the ports' words that are listed.
_MONTH_FIRST = re.compile(
    rf"(?!ten|v?lan|.*(?:eth|port|порт|int|gig|sfp|lag|swp|bond|link|nic|slot|xge))"
    rf"{_WORD}{{3,}}[-./ ]+(?:\d\d|\d{{4}}|\d\d?,? \d{{4}})\.?"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-./ ]+\d",
    re.IGNORECASE,
)


def is_date(text: str) -> bool:
    forms = _IN_NUMBERS, _DAY_FIRST, _MONTH_FIRST
    return len(text) <= _LONGEST and any(form.fullmatch(text) for form in forms)
