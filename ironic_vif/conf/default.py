"""Options that API and conductor share."""

import os
import socket

from oslo_config import cfg

_STATE_HOME = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")

_OPTIONS: list[cfg.Opt] = [
    cfg.StrOpt(
        "host",
        default=socket.gethostname(),
        sample_default="<this machine's name>",
        max_length=255,
        help="Name of this conductor. Give each conductor its own.",
    ),
    cfg.StrOpt(
        "state_path",
        default=os.path.join(_STATE_HOME, "ironic-vif"),
        sample_default="~/.local/state/ironic-vif",
        help="Directory in which a conductor notes how new the database is, so as to "
        "notice a restore. It holds the database if [database] connection is unset.",
    ),
    cfg.ListOpt(
        "enabled_network_interfaces",
        help="Network interfaces that nodes may use. Default: every installed one, "
        "except those that need Neutron when [neutron] is not configured, and switch "
        "when no switch is managed.",
    ),
    cfg.StrOpt(
        "default_network_interface",
        help="Network interface of a new node. Default: flat when [neutron] is "
        "configured, switch when a switch is managed, and otherwise standalone; "
        "or else the first one enabled.",
    ),
    cfg.FloatOpt(
        "doctor_interval",
        default=60,
        min=0,
        help="Seconds between two runs of the doctor's checks, whose results go to the log "
        "and the metrics. With 0 they run only at the start and on request.",
    ),
    cfg.FloatOpt(
        "rpc_call_timeout",
        default=15,
        min=1,
        help="Seconds within which a conductor must store a request. "
        "A request that misses this is never stored.",
    ),
]

SECTIONS = [("DEFAULT", _OPTIONS)]
