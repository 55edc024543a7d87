"""An import's changes, in words."""

import json
from collections.abc import Iterator
from typing import Any

from ironic_vif.client.inventory.entries import Entry, Inventory, nics
from ironic_vif.model.records import Json


def made(change: Json) -> Iterator[str]:
    if change["field"] is None:
        yield f"{_subject(change)} is created"
    for field, old, new in _values(change):
        yield f"{_subject(change)} {field}: {old} -> {new}"


def kept(change: Json) -> Iterator[str]:
    since = "since the export"
    if change["field"] is None:
        yield f"{_subject(change)} was removed {since}, and is not made again."
    for field, old, new in _values(change):
        yield f"{_subject(change)} {field} has changed {since}, so it stays {old} and not {new}."


def _subject(change: Json) -> str:
    nic = "" if change["kind"] == "node" else f" {change['kind']} {change['name']}"
    return f"{change['node']}:{nic}"


def _values(change: Json) -> Iterator[tuple[str, str, str]]:
    """Of an object, only the keys that differ."""
    field, old, new = change["field"], change["old"], change["new"]
    if isinstance(old, dict) and isinstance(new, dict):
        pairs = [(f"{field}.{key}", old.get(key), new.get(key)) for key in old | new]
        yield from ((key, _shown(a), _shown(b)) for key, a, b in pairs if repr(a) != repr(b))
    elif field:
        yield field, _shown(old), _shown(new)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def may_undo_a_lease(entry: Entry, change: Json) -> bool:
    """With no fingerprint, nothing tells whether the file is older than the lease."""
    if change["field"] not in ("lessee", "owner") or entry.get("fingerprint") or "mirror" in entry:
        return False
    # Exports have always had UUIDs, and a sheet that first leases a node rarely has.
    return bool(change["old"] or entry.get("uuid"))


def drop_fingerprints(inventory: Inventory) -> None:
    nodes = inventory.nodes
    for entry in (*nodes, *nics(nodes, "portgroups"), *nics(nodes, "ports")):
        entry.pop("fingerprint", None)
