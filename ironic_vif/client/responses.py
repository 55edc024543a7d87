"""The bare-metal API's errors and pages, for the commands and for the plug-in in Ironic."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from ironic_vif.model.records import Json


class Fault(NamedTuple):
    text: str
    # An Ironic gives none.
    code: str | None


def fault(body: str) -> Fault | None:
    """None if the body is not an error of this API, as a gateway's is not."""
    try:
        error = json.loads(json.loads(body)["error_message"])
        return Fault(error["faultstring"], error.get("code"))
    except (LookupError, TypeError, ValueError):
        return None


def each(get: Callable[..., Json], path: str, kind: str, query: Json) -> Iterator[Json]:
    """Every item of a list. Only the marker of a link is used: a token must not follow it."""
    while True:
        page = get(path, **query)
        yield from page[kind]
        if not page.get("next"):
            return
        query = {**query, "marker": parse_qs(urlsplit(page["next"]).query)["marker"][0]}
