"""The entry point of the generic-switch driver, which has a class for each `device_type`."""

from collections.abc import Mapping

from ironic_vif.switch.drivers.generic import cisco, ovs_shell, ssh

_DRIVERS: dict[str, type[ssh.SshDriver]] = {
    "netmiko_cisco_ios": cisco.Ios,
    "netmiko_cisco_nxos": cisco.NxOs,
    "netmiko_ovs_linux": ovs_shell.OvsShell,
}


def GenericSwitchDriver(name: str, keys: Mapping[str, str], timeout: float) -> ssh.SshDriver:
    """Named as a class, since stevedore calls it as it does the class of any other driver."""
    kind = keys.get("device_type", "")
    if kind not in _DRIVERS:
        raise ValueError(
            f"has the device_type {kind!r}, which cannot be read back. The driver takes "
            f"{', '.join(_DRIVERS)}. For another device, remove the section, and wire its nodes "
            "through Neutron or, with the standalone interface, through a controller of your own"
        )
    return _DRIVERS[kind](name, keys, timeout)
