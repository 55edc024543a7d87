"""Which keys a port's local_link_connection needs, and what they name."""

import hashlib
import json
from collections.abc import Sequence

from ironic_vif.model.records import Json

VTEP_KEYS = {"vtep-logical-switch", "vtep-physical-switch"}
SMART_NIC_KEYS = {"port_id", "hostname"}
SWITCH_KEYS = ("switch_info", "switch_id", "hostname", "vtep-physical-switch")
_WHOLE = (
    {"port_id", "switch_id"},
    {"port_id", "switch_info"},
    SMART_NIC_KEYS,
    {"port_id", *VTEP_KEYS},
)


def is_whole(link: Json) -> bool:
    return link.get("network_type") == "unmanaged" or any(keys <= link.keys() for keys in _WHOLE)


def switch_name(link: Json) -> str | None:
    """What a person would call the link's switch. None if the link names none."""
    return next((str(link[key]) for key in SWITCH_KEYS if link.get(key)), None)


def switch_identity(link: Json) -> str | None:
    """The switch's id, or where the link gives none, its name."""
    return link.get("switch_id") or link.get("hostname") or link.get("switch_info")


def agree(some: Json, other: Json) -> bool:
    """Whether they give one switch port, though either may leave out the switch's id or name."""
    shared = [key for key in SWITCH_KEYS if some.get(key) and other.get(key)]
    keys = [*shared, "port_id"] if shared and some.get("port_id") else []
    return bool(keys) and all(str(some[k]).lower() == str(other.get(k)).lower() for k in keys)


def whole_or_empty(link: Json | None) -> Json:
    """Ironic's inspection stores half of a link as well. It binds nothing, and we refuse it."""
    return dict(link) if link and is_whole(link) else {}


def switch_key(link: Json) -> str:
    """switch_id alone may be a dummy, so switch_info counts too."""
    switch = link.get("switch_id") or link.get("hostname") or link.get("vtep-physical-switch")
    return digest([switch, link.get("switch_info")])


def port_keys(links: Sequence[Json]) -> set[str]:
    """One for each switch port that these links name."""
    return {digest([switch_key(link), link.get("port_id")]) for link in links if switch_name(link)}


def digest(identity: list[object]) -> str:
    return hashlib.blake2s(json.dumps(identity).encode(), digest_size=16).hexdigest()
