"""Filter expressions, such as: port.vendor == 'clover' && network.tags =~ 'fast'."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import lark

from ironic_vif.model.records import Json, Nic, Port

Filter = Callable[[Nic, Json], bool]

# As in Ironic, && does not bind tighter than ||.
_GRAMMAR = r"""
    ?start: term | start "&&" term -> both | start "||" term -> either
    ?term: NAME COMPARATOR TEXT -> comparison | NAME -> question | "(" start ")"
    NAME: /[a-z]+\.[a-z_]+/
    COMPARATOR: /==|!=|=~|<=|>=|<|>/
    TEXT: /'[^']*'/
    %ignore /\s+/
"""
_TAGS = "network.tags"
_VARIABLES: dict[str, Callable[[Nic, Json], Any]] = {
    "network.name": lambda nic, vif: [vif.get("name")],
    _TAGS: lambda nic, vif: vif["tags"] if isinstance(vif.get("tags"), list) else [],
    "port.address": lambda nic, vif: [nic.address],
    "port.category": lambda nic, vif: [nic.category],
    "port.physical_network": lambda nic, vif: [nic.physical_network],
    "port.vendor": lambda nic, vif: [nic.vendor] if isinstance(nic, Port) else [],
}
_QUESTIONS: dict[str, Filter] = {
    "port.is_port": lambda nic, vif: isinstance(nic, Port),
    "port.is_portgroup": lambda nic, vif: not isinstance(nic, Port),
}
_MATCHES: dict[str, Callable[[str, str], bool]] = {
    "==": operator.eq,
    "!=": operator.eq,
    "=~": str.startswith,
}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def parse(text: str) -> Filter:
    """Raises ValueError with the cause."""
    try:
        return _build(_parser().parse(text))
    except lark.UnexpectedInput as error:
        raise ValueError(f"the filter cannot be read at its character {error.column}") from None


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, parser="lalr")


def _build(tree: Any) -> Filter:
    if tree.data == "question":
        return _named(tree.children[0], _QUESTIONS)
    if tree.data == "comparison":
        return _comparison(*map(str, tree.children))
    combine = all if tree.data == "both" else any
    parts = [_build(child) for child in tree.children]
    return lambda nic, vif: combine(part(nic, vif) for part in parts)


def _named(name: str, known: dict[str, Callable[[Nic, Json], Any]]) -> Callable[[Nic, Json], Any]:
    if name not in known:
        raise ValueError(f"the filter has {name} where it needs one of {', '.join(known)}")
    return known[name]


def _comparison(name: str, comparator: str, quoted: str) -> Filter:
    values = _named(name, _VARIABLES)
    if name == _TAGS and comparator in _ORDERINGS:
        raise ValueError(f"{name} cannot be compared with {comparator}")
    compare, text = {**_MATCHES, **_ORDERINGS}[comparator], quoted[1:-1]

    def holds(nic: Nic, vif: Json) -> bool:
        found = any(compare(each, text) for each in values(nic, vif) if isinstance(each, str))
        return found != (comparator == "!=")

    return holds
