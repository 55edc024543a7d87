"""The [ironic_vif] section of ironic.conf."""

from keystoneauth1 import loading
from oslo_config import cfg

GROUP = "ironic_vif"

_OPTIONS: list[cfg.Opt] = [
    *loading.get_auth_common_conf_options(),
    *loading.get_session_conf_options(),
    *loading.get_adapter_conf_options(include_deprecated=False),
    cfg.StrOpt(
        "default_interface",
        default="neutron",
        choices=["neutron", "flat"],
        help="The service's network interface for a node that it does not know yet. "
        "A node overrides it with ironic_vif_interface in its driver_info.",
    ),
    cfg.StrOpt(
        "deployment_name",
        default="ironic",
        help="Marks this Ironic's nodes in the service. Ironics that share a service must "
        "differ in it, as each deletes the marked nodes that it does not have.",
    ),
    cfg.FloatOpt(
        "change_timeout",
        default=45,
        min=1,
        help="Seconds that an attach, a detach or a change of a port may take. The attach is "
        "then undone. Keep it 15 seconds below Ironic's RPC timeout.",
    ),
    cfg.FloatOpt(
        "move_timeout",
        default=1200,
        min=1,
        help="Seconds that a node may take to join or leave a network.",
    ),
    cfg.FloatOpt(
        "outage_wait",
        default=20,
        min=0,
        help="Seconds for which a request is repeated while the service is down or answers 503.",
    ),
    cfg.FloatOpt(
        "lock_wait",
        default=120,
        min=0,
        help="Seconds that the API middleware lets an attach or a detach wait for a locked node.",
    ),
    cfg.IntOpt(
        "sweep_interval",
        default=60,
        min=0,
        help="Seconds between two comparisons of Ironic's nodes with the service's. 0 turns "
        "them off, and deleted nodes then stay in the service.",
    ),
]
# Not "baremetal": the catalog has Ironic itself under that type.
cfg.set_defaults(
    _OPTIONS, service_type="baremetal-vif", valid_interfaces=["internal", "public"], timeout=30
)

cfg.CONF.register_opts(_OPTIONS, GROUP)
OPTIONS = cfg.CONF[GROUP]


def list_opts() -> list[tuple[str, list[cfg.Opt]]]:
    return [(GROUP, _OPTIONS)]
