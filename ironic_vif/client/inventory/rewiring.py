"""The order in which live nodes are rewired. All pure."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ironic_vif.client.inventory.entries import Entry
from ironic_vif.model import port_refs
from ironic_vif.model.records import Json


class LiveNode(NamedTuple):
    """A node whose traffic the import interrupts."""

    entry: Entry
    uuid: str
    label: str
    # The switch ports that its VIFs leave.
    links: list[Json]


def groups(nodes: Sequence[LiveNode], size: int) -> Iterator[list[LiveNode]]:
    """A node goes no earlier than those whose switch ports it takes, so a group may be larger."""
    before = _predecessors(nodes)
    done: set[int] = set()
    group: list[LiveNode] = []
    for needed in sorted((_closure(place, before) for place in range(len(nodes))), key=len):
        new = sorted(needed - done)
        if group and len(group) + len(new) > size:
            yield group
            group = []
        group += (nodes[place] for place in new)
        done |= needed
    if group:
        yield group


def _predecessors(nodes: Sequence[LiveNode]) -> list[set[int]]:
    """For each node, those that leave a switch port which it takes."""
    left: dict[str | None, list[tuple[int, Json]]] = defaultdict(list)
    for place, node in enumerate(nodes):
        for link in node.links:
            left[link.get("port_id")].append((place, link))
    return [
        {
            place
            for link in (port.get("local_link_connection", {}) for port in node.entry["ports"])
            for place, old in left[link.get("port_id")]
            if port_refs.same(link, old)
        }
        for node in nodes
    ]


def _closure(start: int, before: list[set[int]]) -> set[int]:
    found, open_ = {start}, [start]
    while open_:
        new = before[open_.pop()] - found
        found |= new
        open_ += new
    return found
