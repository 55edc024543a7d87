"""Read the file of `apply`, and find what is wrong with it by itself."""

import contextlib
import difflib
import ipaddress
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ironic_vif.client.inventory import decoding, documents, fields
from ironic_vif.client.inventory.entries import Entry, Notes, Unreadable
from ironic_vif.client.selector import FILTERS, Selector
from ironic_vif.model import errors, vif_keys
from ironic_vif.model.states import Target


@dataclass
class Group:
    # Counted from 1.
    number: int
    # Its checked keys. One that is left out stays as it is on the nodes.
    given: Entry
    selector: Selector
    # None keeps what is attached.
    vifs: list[Entry] | None

    @property
    def selector_afterwards(self) -> Selector | None:
        """What selects its nodes after the change, if it changes the lease that it selects by."""
        if "set_lessee" not in self.given or not (self.selector.lessee or self.selector.unleased):
            return None
        lessee = self.given["set_lessee"]
        return self.selector._replace(lessee=lessee, unleased=lessee is None)


@dataclass
class Declaration(Notes):
    groups: list[Group] = field(default_factory=list)
    selects_nothing: bool = False
    # The group's number and the name of each node that has left its group, and is not ready.
    unfinished: list[tuple[int, str]] = field(default_factory=list)


def _word(value: Any) -> str:
    if value is None or not (text := fields.word(value)):
        raise errors.Invalid("is empty.")
    return text


def _listed(convert: fields.Convert) -> fields.Convert:
    def each(value: Any) -> list[Any]:
        if value == []:
            raise errors.Invalid("is empty.")
        return list(map(convert, value if isinstance(value, list) else [value]))

    return each


def _number(lowest: int, highest: int) -> fields.Convert:
    def convert(value: Any) -> int:
        text = _word(value)
        if not (text.isdecimal() and len(text) < 9 and lowest <= int(text) <= highest):
            raise errors.Invalid(f"{text[:80]!r} is not a number from {lowest} to {highest}.")
        return int(text)

    return convert


def _ip(parse: Callable[[str], object], example: str) -> fields.Convert:
    def convert(value: Any) -> str:
        text = _word(value)
        with contextlib.suppress(ValueError):
            if ("/" in text) == ("/" in example):
                return str(parse(text))
        raise errors.Invalid(f"{text[:80]!r} is not an address such as {example}.")

    return convert


def _target(value: Any) -> str:
    if (text := _word(value).lower()) not in list(Target):
        raise errors.Invalid(f"{text[:80]!r} is not one of: {', '.join(Target)}.")
    return text


def _true(value: Any) -> bool:
    if not fields.flag(_word(value)):
        raise errors.Invalid("can only be true. Leave it out to select any node.")
    return True


def _lessee(value: Any) -> str | None:
    if value is None:
        return None
    if (text := _word(value)).lower() in ("none", "null"):
        raise errors.Invalid(
            f"{text!r} would be a project. To end the lease, write null, unquoted."
        )
    return text


def _items(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise errors.Invalid("must be a list. Write [] for none.")
    return value


_ADDRESS = _ip(ipaddress.ip_address, "192.0.2.1")
_WITH_PREFIX = _ip(ipaddress.ip_interface, "192.0.2.5/24")


def _addresses(value: Any) -> Any:
    return [] if value == [] else _listed(_WITH_PREFIX)(value)


def _gateway(value: Any) -> Any:
    given = _listed(_ADDRESS)(value)
    vif_keys.gateways({"gateway": given}, "the")
    return given if isinstance(value, list) else given[0]


def _route(value: Any) -> dict[str, str]:
    (route,) = vif_keys.routes({"routes": [value]}, "the")
    return {"destination": str(route.to), "nexthop": str(route.via)}


_GROUP: dict[str, fields.Convert] = {
    "nodes": _listed(_word),
    **dict.fromkeys(FILTERS, _word),
    "unleased": _true,
    "target": _target,
    "set_lessee": _lessee,
    "vifs": _items,
}
# What describes a VIF where there is no Neutron to do so.
SETTINGS: dict[str, fields.Convert] = {
    "vlan": _number(1, 4094),
    "tagged": lambda value: fields.flag(_word(value)),
    "physical_network": _word,
    "addresses": _addresses,
    "gateway": _gateway,
    "routes": _listed(_route),
    "dns": _listed(_ADDRESS),
    "mtu": _number(68, 65535),
}
_VIF = {"network": _word, "id": _word, **SETTINGS}


def read(data: bytes) -> Declaration:
    declaration = Declaration()
    try:
        for document in documents.read_yaml(declaration, decoding.text(data)):
            top = _checked(declaration, 1, "The file", document, {"groups": _items})
            for line, item in _with_lines(top.get("groups", [])):
                declaration.groups.append(_group(declaration, line, item))
    except Unreadable as error:
        declaration.problem(error.line, str(error))
    if not (declaration.groups or declaration.problems):
        declaration.problem(1, "The file has no groups.")
    return declaration


def _with_lines(items: Any) -> Iterator[tuple[int, Any]]:
    return zip(getattr(items, "lines", ()), items, strict=True)


def _checked(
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


def _group(notes: Declaration, line: int, source: Any) -> Group:
    before = len(notes.problems)
    given = _checked(notes, line, "A group", source, _GROUP)
    filters: dict[str, Any] = {key: given[key] for key in (*FILTERS, "unleased") if key in given}
    selector = Selector(given.get("nodes", ()), **filters)
    vifs = [_checked(notes, at, "A VIF", v, _VIF) for at, v in _with_lines(given.get("vifs", []))]
    # What is missing may be what was just found to be misspelt.
    if len(notes.problems) == before:
        if selector.is_empty:
            keys = f"nodes, {', '.join(FILTERS)} or unleased"
            notes.problem(line, f"The group selects nothing. Give {keys}.")
        if given.keys().isdisjoint({"target", "set_lessee", "vifs"}):
            notes.problem(line, "The group declares nothing. Give target, vifs or set_lessee.")
        for vif in vifs:
            if vif.keys().isdisjoint({"network", "vlan", "id"}):
                notes.problem(vif.line, "A VIF needs a network or a vlan.")
    return Group(len(notes.groups) + 1, given, selector, vifs if "vifs" in given else None)
