"""Read the traits file, again whenever it changes. A fault is reported with its line."""

import os
from typing import TYPE_CHECKING, Any

from oslo_log import log

from ironic_vif.conf import CONF
from ironic_vif.model.traits import filters
from ironic_vif.model.traits.choice import Rule, Trait, Verb

if TYPE_CHECKING:
    import yaml

LOG = log.getLogger(__name__)

SMALLEST_BOND = 2

_loaded: tuple[int | None, dict[str, Trait]] | None = None


class _Fault(Exception):
    def __init__(self, node: "yaml.Node", problem: str) -> None:
        super().__init__(f"line {node.start_mark.line + 1}: {problem}")


def current() -> dict[str, Trait]:
    """The first read raises ValueError for a bad file. Later, the last good one stays in use."""
    global _loaded
    path = CONF.conductor.trait_based_networking_config_file
    changed_at = os.stat(path).st_mtime_ns if os.path.exists(path) else None
    if _loaded is None:
        _loaded = changed_at, read(path)
    elif changed_at != _loaded[0]:
        try:
            _loaded = changed_at, read(path)
        except ValueError as problem:
            LOG.error("The traits stay as they were. %s", problem)
            _loaded = changed_at, _loaded[1]
    return _loaded[1]


def read(path: str) -> dict[str, Trait]:
    import yaml

    try:
        with open(path, "rb") as file:
            root = yaml.compose(file, yaml.SafeLoader)
        entries = _mapping(root, "the file") if root else {}
        return {name: _trait(name, node) for name, node in entries.items()}
    except (_Fault, OSError, yaml.YAMLError) as fault:
        raise ValueError(f"The traits file {path}: {' '.join(str(fault).split())}") from None


def _mapping(node: "yaml.Node", what: str) -> dict[str, Any]:
    if node.id != "mapping":  # type: ignore[attr-defined]
        raise _Fault(node, f"{what} must be a mapping")
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, value in node.value:
        if key.value == "<<":
            for source in value.value if value.id == "sequence" else [value]:
                merged = {**_mapping(source, what), **merged}
        elif not isinstance(key.value, str) or key.value in own:
            raise _Fault(key, f"{what} needs a new name here")
        else:
            own[key.value] = value
    return {**merged, **own}


def _fields(node: "yaml.Node", what: str, needed: list[str], optional: list[str]) -> dict[str, Any]:
    fields = _mapping(node, what)
    for name in fields:
        if name not in needed + optional:
            raise _Fault(fields[name], f"{what} takes {', '.join(needed + optional)}, not {name}")
    if missing := [name for name in needed if name not in fields]:
        raise _Fault(node, f"{what} needs {' and '.join(missing)}")
    return fields


def _number(fields: dict[str, Any], name: str) -> int | None:
    node = fields.get(name)
    if node is None or node.tag.endswith(":null"):
        return None
    try:
        return int(node.value)
    except (TypeError, ValueError):
        raise _Fault(node, f"{name} must be a whole number") from None


def _trait(name: str, node: "yaml.Node") -> Trait:
    fields = _fields(node, name, ["actions"], ["order"])
    if fields["actions"].id != "sequence":
        raise _Fault(fields["actions"], "actions must be a list")
    order = _number(fields, "order")
    return Trait(name, 1 if order is None else order, list(map(_rule, fields["actions"].value)))


def _rule(node: "yaml.Node") -> Rule:
    fields = _fields(node, "an action", ["action", "filter"], ["min_count", "max_count"])
    verb = fields["action"].value
    if verb not in list(Verb):
        raise _Fault(fields["action"], f"action must be one of {', '.join(Verb)}")
    if not isinstance(fields["filter"].value, str):
        raise _Fault(fields["filter"], "filter must be text")
    try:
        matches = filters.parse(fields["filter"].value)
    except ValueError as problem:
        raise _Fault(fields["filter"], str(problem)) from None
    least, most = _number(fields, "min_count") or 0, _number(fields, "max_count")
    if verb == Verb.GROUP and least < SMALLEST_BOND:
        raise _Fault(node, f"{verb} needs a min_count of at least {SMALLEST_BOND}")
    if most is not None and most < least:
        raise _Fault(fields["max_count"], "max_count is below min_count")
    if verb == Verb.BOND:
        LOG.warning("The traits file has the action %s, which matches nothing", verb)
    return Rule(Verb(verb), matches, least, most)
