"""What an export says of a record, in brief. By it an import tells who has changed the record."""

import hashlib
import json

from ironic_vif.model.keys import without_legacy_key
from ironic_vif.model.records import Json, Node, Port, Portgroup

FIELDS: dict[type, tuple[str, ...]] = {
    Node: (
        *("name", "driver", "network_interface", "resource_class", "owner", "lessee"),
        *("conductor_group", "shard", "description", "traits"),
        *("driver_info", "properties", "extra"),
    ),
    Portgroup: (
        *("name", "address", "mode", "standalone_ports_supported", "category"),
        *("properties", "extra"),
    ),
    Port: (
        *("name", "address", "physical_network", "local_link_connection", "portgroup_uuid"),
        *("pxe_enabled", "is_smartnic", "available_for_dynamic_portgroup", "description"),
        *("vendor", "category", "extra"),
    ),
}


def comparable(kind: type, values: Json) -> Json:
    """Each of an export's fields that these values have, with None for an empty one."""
    found = {field: values[field] for field in FIELDS[kind] if field in values}
    if found.get("extra"):
        found["extra"] = without_legacy_key(found["extra"])
    if found.get("traits"):
        found["traits"] = sorted(set(found["traits"]))
    return {field: None if value in ("", {}, []) else value for field, value in found.items()}


def of(kind: type, values: Json) -> str:
    filled = {key: value for key, value in comparable(kind, values).items() if value is not None}
    digest = hashlib.blake2s(json.dumps(filled, sort_keys=True).encode(), digest_size=6)
    # The letter keeps a spreadsheet from taking it for a number.
    return f"x{digest.hexdigest()}"
