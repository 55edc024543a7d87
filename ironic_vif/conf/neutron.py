"""How to reach Neutron, and which of its networks serve each target."""

import contextlib
from typing import Any

from keystoneauth1 import loading
from oslo_config import cfg

from ironic_vif.model import errors
from ironic_vif.model.keys import NODE_OPTIONS
from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS

_OPTIONS: list[cfg.Opt] = [
    *loading.get_auth_common_conf_options(),
    *loading.get_session_conf_options(),
    *loading.get_adapter_conf_options(include_deprecated=False),
    cfg.FloatOpt(
        "switch_timeout",
        min=0.1,
        help="Seconds to wait for the reply to a request that may configure a switch. "
        "Default: the timeout option if that is set, else 90. Other requests wait for "
        "timeout, or 10.",
    ),
    cfg.FloatOpt(
        "late_write_timeout",
        min=0.1,
        help="Seconds within which a request that may configure a switch is taken to have ended. "
        "A slow reply is awaited for this long. After a reply is lost, that switch port is "
        "neither bound nor taken as clear until this long after the request was sent. Default: "
        "five times switch_timeout.",
    ),
    cfg.BoolOpt(
        "wait_for_active",
        default=True,
        help="On the neutron interface, count a VIF as active only when Neutron reports its port "
        "as ACTIVE. If false, a binding that Neutron has answered is enough.",
    ),
    cfg.BoolOpt(
        "fail_on_binding_failure",
        default=True,
        help="If false, the neutron interface neither waits for a binding nor fails with it, as "
        "the flat one does. A VIF is then active even if its switch was not configured.",
    ),
    cfg.FloatOpt(
        "event_timeout",
        default=10,
        min=0,
        help="Seconds within which Neutron's notifier must tell of a port that became ACTIVE, or "
        "the doctor's events check fails. Set it to 0 if the notifier is off on purpose.",
    ),
    cfg.FloatOpt(
        "subport_wait",
        default=20,
        min=0,
        help="Seconds that a bind waits for a trunk's subports to be ACTIVE after their parent is. "
        "The VIF is then active, with its trunk condition unknown.",
    ),
    cfg.FloatOpt(
        "dhcp_settle_time",
        default=5,
        min=0,
        help="Seconds that Neutron's DHCP agent is given to learn a port's new MAC address before "
        "the VIF is active. They run while the switch is configured, and apply only on a network "
        "that has a DHCP agent.",
    ),
    cfg.IntOpt(
        "dhcpv6_stateful_address_count",
        default=4,
        min=1,
        help="Addresses that a service port gets on a dhcpv6-stateful subnet. Each stage of a "
        "network boot takes a lease of its own.",
    ),
    cfg.BoolOpt(
        "add_all_ports",
        default=False,
        help="Put every port of a node on a service network, not only the PXE-enabled ones. "
        "The others get no IP address.",
    ),
]
for _target in SERVICE_TARGETS:
    _OPTIONS += [
        cfg.StrOpt(
            f"{_target}_network",
            help=f"Name or UUID of the network for the {_target} target.",
        ),
        cfg.ListOpt(
            f"{_target}_network_security_groups",
            default=[],
            help=f"UUIDs of the security groups for ports on the {_target} network.",
        ),
    ]
cfg.set_defaults(_OPTIONS, service_type="network", valid_interfaces=["internal", "public"])

_OF_NODES = {option.name: option for option in _OPTIONS if option.name in NODE_OPTIONS}
for _option in _OF_NODES.values():
    _option.help = f"{_option.help} A node overrides it with the same key in its driver_info."

SECTIONS = [("neutron", _OPTIONS)]


def parse_override(name: str, value: Any) -> Any:
    """A value of a node's driver_info, read as the configuration file's would be."""
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    try:
        return _OF_NODES[name].type(text)
    except ValueError as problem:
        raise errors.Invalid(f"{name} in driver_info is not valid: {problem}.") from None


def for_node(name: str, driver_info: Json) -> Any:
    """The value of a [neutron] option that a node may override."""
    if driver_info.get(name) not in (None, ""):
        # The API refuses a bad value, but the first release stored any.
        with contextlib.suppress(errors.Invalid):
            return parse_override(name, driver_info[name])
    return cfg.CONF.neutron[name]
