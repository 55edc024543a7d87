"""Read nodes with their NICs through Ironic's API, from the service or from an Ironic."""

from collections import defaultdict

from ironic_vif.client.api import Api, path
from ironic_vif.model.records import Json

CHILD_NODES_SINCE = 83


def whole_fleet(api: Api) -> list[Json]:
    """Each node has its `ports` and `portgroups` in place of the links to them."""
    minor = int(api.get("").get("version", {}).get("version", "1.1").partition(".")[2])
    children = True if minor >= CHILD_NODES_SINCE else None
    nodes = list(api.each("nodes/detail", "nodes", include_children=children))
    for kind in ("portgroups", "ports"):
        by_node = defaultdict(list)
        for nic in api.each(f"{kind}/detail", kind):
            by_node[nic["node_uuid"]].append(nic)
        for node in nodes:
            node[kind] = by_node[node["uuid"]]
    return nodes


def one_node(api: Api, ident: str) -> Json:
    node = api.get(path("nodes", ident))
    for kind in ("portgroups", "ports"):
        node[kind] = list(api.each(f"{kind}/detail", kind, node=node["uuid"]))
    return node


def observed_uuids(api: Api) -> set[str]:
    return {node["uuid"] for node in api.each("fleet", "nodes") if not node["managed"]}
