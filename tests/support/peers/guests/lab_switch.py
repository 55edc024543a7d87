"""A switch for networking-baremetal, steered as ``lab.link`` describes."""

import threading
import time

from networking_baremetal.drivers import base
from neutron.db import provisioning_blocks
from neutron_lib import context as neutron_context

ENTITY = "LAB_SWITCH"


def _finish(port):
    provisioning_blocks.provisioning_complete(
        neutron_context.get_admin_context(), port, "port", ENTITY
    )


class Switch(base.BaseDeviceDriver):
    SUPPORTED_BOND_MODES = frozenset({"802.3ad", "active-backup"})

    def create_port(self, context, segment, links):
        port = context.current["id"]
        for link in links:
            match link["port_id"].split(":"):
                case [name, *_] if name.startswith("fail"):
                    raise RuntimeError("the switch refused")
                case ["slow", seconds, *_]:
                    time.sleep(float(seconds))
                case ["late", seconds, *_]:
                    provisioning_blocks.add_provisioning_component(
                        context.plugin_context, port, "port", ENTITY
                    )
                    threading.Timer(float(seconds), _finish, [port]).start()
