"""What "the same switch port" means. All pure.

A link to a configured switch resolves to a `PortRef`, which is compared with ==.
`Switches.port_of` in switch/placement.py does that. For any other switch there are only the links'
own words, which `same` compares. Both spell a port's name by port_names.py.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ironic_vif.model.port_names import whole_name

# What inspection and inventory tools write when they know no id.
UNKNOWN_SWITCH_ID = "00:00:00:00:00:00"

# Stands for a name or an id that a link leaves out. Real ones are stripped, so none is a space.
_ANY = " "

Link = dict[str, Any]


class PortRef(NamedTuple):
    """A switch's section, and a port's name as that switch spells it."""

    switch: str
    port_id: str

    def __str__(self) -> str:
        return f"{self.switch} port {self.port_id}"


class Spelling(NamedTuple):
    """A link's words in one case and form. The switch's name or its id may be empty."""

    name: str
    switch_id: str
    port_id: str


def spelling(link: Link) -> Spelling | None:
    """None if the link names no switch."""
    name = link.get("hostname") or link.get("switch_info") or link.get("vtep-physical-switch")
    switch_id = (
        None if name and link.get("switch_id") == UNKNOWN_SWITCH_ID else link.get("switch_id")
    )
    words = name, switch_id, whole_name(str(link.get("port_id") or "").strip())
    return Spelling(*(str(w or "").strip().lower() for w in words)) if name or switch_id else None


def same(one: Link, other: Link) -> bool:
    """Either may leave out the switch's name or id. What both give must match."""
    return not _indexed(one).isdisjoint(_searched(other))


def _indexed(link: Link) -> set[Spelling]:
    if (found := spelling(link)) and found.name and found.switch_id:
        return {found, found._replace(name=_ANY), found._replace(switch_id=_ANY)}
    return {found} if found else set()


def _searched(link: Link) -> set[Spelling]:
    if (found := spelling(link)) and found.name and found.switch_id:
        return {found, found._replace(name=""), found._replace(switch_id="")}
    return (
        {found, Spelling(found.name or _ANY, found.switch_id or _ANY, found.port_id)}
        if found
        else set()
    )


def is_among(link: Link, links: Iterable[Link]) -> bool:
    return any(same(link, each) for each in links)


def all_same(some: list[Link], others: list[Link]) -> bool:
    """Whether two lists of links name the same ports."""
    pairs = (some, others), (others, some)
    return all(is_among(link, rest) for links, rest in pairs for link in links if spelling(link))


def index_keys(links: Iterable[Link]) -> set[str]:
    """Under which a table keeps these links' ports."""
    return {digest(each) for link in links for each in _indexed(link)}


def search_keys(links: Iterable[Link]) -> set[str]:
    """They overlap another link's `index_keys` exactly if that is the `same` as one of these."""
    return {digest(each) for link in links for each in _searched(link)}


def switch_keys(links: Iterable[Link]) -> set[str]:
    """One for each switch that these links name."""
    return {digest([found.name, found.switch_id]) for link in links if (found := spelling(link))}


def digest(identity: Sequence[object]) -> str:
    return hashlib.blake2s(json.dumps(identity).encode(), digest_size=16).hexdigest()
