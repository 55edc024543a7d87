"""Keys with a meaning inside free-form fields, on which service, client and plug-in must agree."""

from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS

# In a NIC's extra: Ironic's old way to attach a VIF.
LEGACY_KEY = "vif_port_id"
# In a portgroup's properties: the name of its bond on the switch.
BOND_KEY = "switch_bond"
# In an Ironic node's driver_info: the node's network interface in this service.
INTERFACE_KEY = "ironic_vif_interface"
# In a node's driver_info: its own values for these [neutron] options.
NETWORK_OPTIONS = tuple(f"{target}_network" for target in SERVICE_TARGETS)
SECURITY_GROUP_OPTIONS = tuple(f"{name}_security_groups" for name in NETWORK_OPTIONS)
SERVICE_PORT_OPTIONS = (*SECURITY_GROUP_OPTIONS, "add_all_ports", "dhcpv6_stateful_address_count")
FAIL_KEY = "fail_on_binding_failure"
NODE_OPTIONS = (*NETWORK_OPTIONS, *SERVICE_PORT_OPTIONS, "wait_for_active", FAIL_KEY)


def without_legacy_key(extra: Json) -> Json:
    return {key: value for key, value in extra.items() if key != LEGACY_KEY}
