"""Metal3's BareMetalHost, among other Kubernetes objects."""

from typing import Any

from ironic_vif.client.inventory import fields
from ironic_vif.client.inventory.entries import Entry, Inventory

_LLDP = {"switchID": "switch_id", "switchSystemName": "switch_info", "portID": "port_id"}


def is_object(document: Any) -> bool:
    return isinstance(document, Entry) and document.keys() >= {"apiVersion", "kind"}


def read(inventory: Inventory, document: Entry) -> None:
    kind = str(document["kind"])
    if kind == "BareMetalHost":
        _read_host(inventory, document)
    elif kind.endswith("List"):
        for item in _entries(document, "items"):
            item.setdefault("kind", kind.removesuffix("List"))
            read(inventory, item)
    elif kind == "Secret":
        inventory.secrets_dropped += 1
    else:
        inventory.ignored.add(kind[:80])


def _below(parent: Entry, key: str) -> Entry:
    return value if isinstance(value := parent.get(key), Entry) else Entry(parent.line)


def _entries(parent: Entry, key: str) -> list[Entry]:
    items = parent.get(key)
    return [each for each in items if isinstance(each, Entry)] if isinstance(items, list) else []


def _renamed(source: Entry, names: dict[str, str]) -> Entry:
    entry = Entry(source.line)
    for theirs, ours in names.items():
        if source.get(theirs):
            entry.put(ours, source[theirs], source.line_of(theirs))
    return entry


def _read_host(inventory: Inventory, host: Entry) -> None:
    """Its NICs are the one that it boots from, those that inspection has found, and its spec's."""
    metadata, spec = _renamed(_below(host, "metadata"), {"name": "name"}), _below(host, "spec")
    if not metadata:
        inventory.problem(host.line, "This BareMetalHost has no metadata.name.")
        return
    node = inventory.add_node(fields.fill(inventory, Entry(host.line), fields.NODE, metadata))
    sources = [_renamed(spec, {"bootMACAddress": "address"})]
    inspected = _entries(_below(_below(host, "status"), "hardware"), "nics")
    for nic in (*inspected, *_entries(spec, "networkInterfaces")):
        sources.append(_renamed(nic, {"mac": "address", "macAddress": "address"}))
        link = _renamed(_below(nic, "switchPort") or _below(nic, "lldp"), _LLDP)
        if "port_id" in link and len(link) > 1:
            sources[-1].put("local_link_connection", link, link.line)
    # Inspection lists a NIC once for each of its IP addresses and VLANs.
    ports: dict[str, Entry] = {}
    for source in sources:
        port = fields.fill(inventory, Entry(source.line), fields.PORT, source)
        if "address" in port:
            if sources[0]:
                port["pxe_enabled"] = not ports or port["address"] == next(iter(ports))
            ports.setdefault(port["address"], port).update(port)
    node["ports"] += ports.values()
    if not any(sources):
        inventory.warnings.append((host.line, "This BareMetalHost has no MAC address."))
