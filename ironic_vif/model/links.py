"""Which keys a port's local_link_connection needs, and what they name."""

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


def whole_or_empty(link: Json | None) -> Json:
    """Ironic's inspection stores half of a link as well. It binds nothing, and we refuse it."""
    return dict(link) if link and is_whole(link) else {}
