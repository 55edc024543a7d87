"""Ironic's own network settings, as the keys of driver_info that the service obeys.

Conductor groups may differ in them, so they travel with each node.
"""

from typing import Any

from oslo_config import cfg

from ironic_vif.model import keys
from ironic_vif.model.records import Json

_CARRIED = (*keys.NETWORK_OPTIONS, *keys.SERVICE_PORT_OPTIONS, keys.FAIL_KEY)


def uses_all_ports(task: Any) -> bool:
    """A node that boots from virtual media may reach the network through any port."""
    return bool(cfg.CONF.neutron.add_all_ports or "pxe_boot" not in task.driver.boot.capabilities)


def driver_info(task: Any, stored: Json) -> Json:
    """Where Ironic names no network or group, or does not add all ports, the service decides."""
    options, own = cfg.CONF.neutron, task.node.driver_info
    given = {
        **{name: own.get(name) or options[name] for name in keys.NETWORK_OPTIONS},
        **{name: list(options[name]) for name in keys.SECURITY_GROUP_OPTIONS},
        "add_all_ports": uses_all_ports(task),
    }
    fails = options.fail_on_port_binding_failure or any(port.is_smartnic for port in task.ports)
    return {
        **{key: value for key, value in stored.items() if key not in _CARRIED},
        **{name: value for name, value in given.items() if value},
        "dhcpv6_stateful_address_count": max(options.dhcpv6_stateful_address_count, 1),
        keys.FAIL_KEY: own.get(keys.FAIL_KEY, fails),
    }
