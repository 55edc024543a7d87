"""Options of the conductor and of the standalone interface."""

from oslo_config import cfg

_CONDUCTOR: list[cfg.Opt] = [
    cfg.IntOpt(
        "workers_pool_size",
        default=256,
        min=1,
        help="Most nodes worked on at once. Threads start when they are needed.",
    ),
    cfg.FloatOpt(
        "bind_timeout",
        default=900,
        min=0.1,
        help="Seconds that a binding may take, its wait for a turn on the switch "
        "included. It then fails and is undone.",
    ),
    cfg.FloatOpt(
        "change_timeout",
        default=30,
        min=0.1,
        help="Seconds that an attach or detach may take when no switch is involved. "
        "The attach is then undone; the detach answers 503 and goes on.",
    ),
    cfg.FloatOpt(
        "unbind_wait",
        default=120,
        min=0.1,
        help="Seconds that a detach waits for a switch. It then answers 503 and goes on.",
    ),
    cfg.IntOpt(
        "networks_per_project",
        default=20,
        min=-1,
        help="Networks that a project may create. An operator can give it more. -1 is no limit.",
    ),
    cfg.IntOpt(
        "max_binds_per_switch",
        default=16,
        min=1,
        help="Most Neutron binds and unbinds in flight on one switch, over all conductors.",
    ),
    cfg.FloatOpt(
        "poll_interval",
        default=5,
        min=0.05,
        help="Longest pause, in seconds, between reads of a port that is binding, "
        "and between tries while Neutron fails.",
    ),
    cfg.FloatOpt(
        "sweep_interval",
        default=2,
        min=0,
        help="Seconds between two batches of the sweep that compares settled VIFs with "
        "Neutron, 80 at a time. 0 turns the sweep off.",
    ),
    cfg.FloatOpt(
        "lease_timeout",
        default=8,
        min=1,
        help="Seconds of silence after which a conductor's nodes are taken over.",
    ),
    cfg.HostAddressOpt(
        "metrics_host_ip",
        default="127.0.0.1",
        help="Address on which a conductor serves metrics, with no login.",
    ),
    cfg.PortOpt(
        "metrics_port",
        help="Port on which a conductor serves metrics, with no login. Default: none.",
    ),
    cfg.FloatOpt(
        "history_days",
        default=90,
        min=0,
        help="Days for which history and ended usage are kept. 0 keeps them for ever.",
    ),
    cfg.BoolOpt(
        "enable_trait_based_networking",
        default=False,
        help="Choose each VIF's NIC by the traits in its node's instance_info.",
    ),
    cfg.StrOpt(
        "trait_based_networking_config_file",
        default="/etc/ironic-vif/trait_based_networking.yaml",
        help="YAML file that defines those traits. It is read again when it changes.",
    ),
    cfg.BoolOpt(
        "trait_based_networking_raise_when_no_match",
        default=True,
        help="Refuse an attach for which the traits choose no NIC. "
        "If false, the ordinary order chooses one.",
    ),
    cfg.BoolOpt(
        "trait_based_networking_enable_default_trait",
        default=True,
        help="For a node with none of the traits, use CUSTOM_DEFAULT_TBN_TRAIT, "
        "or the ordinary order if the file does not define it.",
    ),
]

_STANDALONE: list[cfg.Opt] = [
    cfg.BoolOpt(
        "wait_for_events",
        default=True,
        help="Wait for a network event before a VIF counts as bound or unbound. "
        "Turn it off if nothing configures the switches.",
    ),
    cfg.StrOpt(
        "allowed_vlans",
        default="2-4094",
        help="VLANs that a network may get where the service manages no switch.",
    ),
]

SECTIONS = [("conductor", _CONDUCTOR), ("standalone", _STANDALONE)]
