"""A switch for networking-baremetal, steered as ``lab.link`` describes."""

import threading
import time

from networking_baremetal.drivers import base
from neutron.db import provisioning_blocks
from neutron.objects.provisioning_blocks import ProvisioningBlock
from neutron_lib import context as neutron_context

ENTITY = "LAB_SWITCH"


def _others_block(port):
    context = neutron_context.get_admin_context()
    row = provisioning_blocks._get_standard_attr_id(context, port, "port")
    blocks = row and ProvisioningBlock.get_objects(context, standard_attr_id=row)
    return any(block.entity != ENTITY for block in blocks or ())


def _finish(port):
    # Two blocks that end at once each see the other, and Neutron leaves the port DOWN for ever.
    while _others_block(port):
        time.sleep(0.1)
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
