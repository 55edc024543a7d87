"""Copy an Ironic's nodes to the service as observed ones, and hand them over."""

from collections import Counter
from collections.abc import Collection, Iterator

from ironic_vif.client.api import Api, path
from ironic_vif.client.failure import Failure
from ironic_vif.client.inventory import fields, listing, upload
from ironic_vif.client.inventory.entries import Entry, Inventory
from ironic_vif.model import links
from ironic_vif.model.keys import FAIL_KEY, INTERFACE_KEY, NETWORK_OPTIONS
from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS, Target

# In a copy's extra: the cloud that it came from.
SOURCE = "ironic_vif_source"
PLUGIN = "ironic-vif"
_TARGETS = {
    **dict.fromkeys(("enroll", "manageable", "available"), Target.NONE),
    "active": Target.TENANT,
}
_NODE_FIELDS = ("uuid", "name", "resource_class", "owner", "lessee", "shard", "description")


def _vifs(node: Json) -> list[Json]:
    return [
        {"id": vif_id, f"{kind}_uuid": nic["uuid"]}
        for kind in ("port", "portgroup")
        for nic in node[f"{kind}s"]
        if (vif_id := nic["internal_info"].get("tenant_vif_port_id"))
    ]


def _copy(record: Json, known: Collection[str]) -> Entry:
    return Entry(**{key: fields.without_secrets(record[key]) for key in known if key in record})


def _entry(node: Json, cloud: str) -> Entry:
    interface, info = node["network_interface"], node["driver_info"]
    if interface == PLUGIN:
        interface = info.get(INTERFACE_KEY, "neutron")
    entry = _copy(node, _NODE_FIELDS)
    places = {group["uuid"]: place for place, group in enumerate(node["portgroups"])}
    entry.update(
        driver=node["driver"].removeprefix(f"{PLUGIN}-"),
        network_interface=interface if interface in ("neutron", "flat", "noop") else "standalone",
        conductor_group=node.get("conductor_group") or "",
        driver_info={key: info[key] for key in (*NETWORK_OPTIONS, FAIL_KEY) if key in info},
        extra={SOURCE: cloud},
        portgroups=[_copy(group, fields.PORTGROUP) for group in node["portgroups"]],
        ports=[],
        mirror={
            "target": _TARGETS.get(node["provision_state"], Target.NONE),
            "vifs": [] if interface == "noop" else _vifs(node),
        },
    )
    for port in node["ports"]:
        copy = _copy(port, fields.PORT)
        copy["local_link_connection"] = links.whole_or_empty(port["local_link_connection"])
        copy["portgroup"] = places.get(port["portgroup_uuid"])
        entry["ports"].append(copy)
    return entry


def read(ironic: Api, cloud: str) -> Inventory:
    return Inventory([_entry(node, cloud) for node in listing.whole_fleet(ironic)])


def prune(api: Api, inventory: Inventory, cloud: str, *, dry_run: bool) -> Iterator[Counter[str]]:
    """Forget what Ironic no longer has, so that its names and addresses can be taken again.

    It tells of each node as it goes, for a caller that is interrupted.
    """
    wanted = {entry["uuid"]: entry for entry in inventory.nodes}
    observed = listing.observed_uuids(api)
    for copy in listing.whole_fleet(api) if observed else ():
        if copy["uuid"] not in observed:
            continue
        if copy["uuid"] in wanted:
            yield _prune_node(api, copy, wanted[copy["uuid"]], dry_run)
        elif copy["extra"].get(SOURCE) == cloud:
            if not dry_run:
                api.send("DELETE", path("nodes", copy["uuid"]))
            yield Counter(nodes_removed=1)


def _prune_node(api: Api, copy: Json, entry: Json, dry_run: bool) -> Counter[str]:
    groups = [group["uuid"] for group in entry["portgroups"]]
    ports = {
        (p["uuid"], p["address"], None if p["portgroup"] is None else groups[p["portgroup"]])
        for p in entry["ports"]
    }
    stale = [
        path("ports", port["uuid"])
        for port in copy["ports"]
        if (port["uuid"], port["address"], port["portgroup_uuid"]) not in ports
    ]
    stale += [path("portgroups", g["uuid"]) for g in copy["portgroups"] if g["uuid"] not in groups]
    counts = Counter(f"{where.partition('/')[0]}_removed" for where in stale)
    if dry_run:
        return counts
    held = _vifs(copy)
    kept = [vif for vif in held if vif in entry["mirror"]["vifs"]]
    if kept != held:
        api.send("PUT", path("nodes", copy["uuid"], "network"), {"vifs": kept})
        counts["vifs_removed"] = len(held) - len(kept)
    for where in stale:
        api.send("DELETE", where)
    return counts


def _require_at_rest(node: Json) -> None:
    state = node["provision_state"]
    if state not in _TARGETS or node["target_provision_state"] or node["reservation"]:
        raise Failure(
            f"It is {state}{' and locked' if node['reservation'] else ''} in Ironic. "
            f"It must be at rest: {', '.join(_TARGETS)}."
        )
    keys = {f"{target}_vif_port_id" for target in SERVICE_TARGETS}
    if any(keys & port["internal_info"].keys() for port in node["ports"]):
        raise Failure("It still has a port on a service network, which only Ironic can remove.")


def hand_over(api: Api, ironic: Api, cloud: str, ident: str) -> str:
    node = listing.one_node(ironic, ident)
    _require_at_rest(node)
    entry, network = _entry(node, cloud), path("nodes", node["uuid"], "network")
    if api.get("fleet", find=node["uuid"])["nodes"]:
        if api.get(network)["managed"]:
            return "managed already"
        _prune_node(api, listing.one_node(api, node["uuid"]), entry, dry_run=False)
    inventory = Inventory([entry])
    sending = upload.Upload(api, inventory, {})
    sending.check()
    if inventory.problems:
        raise Failure(" ".join(message for _, message in inventory.problems))
    sending.store()
    again = listing.one_node(ironic, ident)
    _require_at_rest(again)
    if _entry(again, cloud) != entry:
        raise Failure("It changed in Ironic meanwhile. Try again.")
    api.send("PUT", network, {"managed": True})
    return f"managed, with the target {entry['mirror']['target']}"
