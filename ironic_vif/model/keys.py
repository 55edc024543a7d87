"""Keys with a meaning inside free-form fields, on which service, client and plug-in must agree."""

from ironic_vif.model.records import Json

# In a NIC's extra: Ironic's old way to attach a VIF.
LEGACY_KEY = "vif_port_id"
# In an Ironic node's driver_info: the node's network interface in this service.
INTERFACE_KEY = "ironic_vif_interface"


def without_legacy_key(extra: Json) -> Json:
    return {key: value for key, value in extra.items() if key != LEGACY_KEY}
