"""Ironic's hardware types name the exact classes that they support, so ours needs its own."""

from typing import Any

from ironic.drivers import generic, ipmi, redfish

from ironic_vif.ironic_plugin.interface import IronicVifNetwork


class WithIronicVif:
    """Put it before any hardware type, to give that type the interface as its default."""

    @property
    def supported_network_interfaces(self) -> list[Any]:
        return [IronicVifNetwork, *super().supported_network_interfaces]  # type: ignore[misc]


class Redfish(WithIronicVif, redfish.RedfishHardware):  # type: ignore[misc]
    pass


class Ipmi(WithIronicVif, ipmi.IPMIHardware):  # type: ignore[misc]
    pass


class ManualManagement(WithIronicVif, generic.ManualManagementHardware):  # type: ignore[misc]
    pass
