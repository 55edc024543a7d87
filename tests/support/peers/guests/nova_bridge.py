"""Lets tests call Nova's IronicDriver: nova_bridge.py CONFIG PORT.

Only Nova's database is replaced. ``POST /<call>`` takes the ``endpoint``, the
``node``, the ``instance`` id, its ``project`` and the ``vifs``.
"""

# Nova must be patched before the rest of it is imported.
# ruff: noqa: E402

import functools
import http.server
import json
import os
import sys
import threading
import traceback
from unittest import mock

os.environ["OS_NOVA_DISABLE_EVENTLET_PATCHING"] = "true"

import nova.monkey_patch

nova.monkey_patch.patch(backend="threading")

from nova import config, context, objects
from nova.network import model
from nova.virt.ironic.driver import IronicDriver

CONNECTING = threading.Lock()


@functools.cache
def driver_for(endpoint):
    config.CONF.set_override("endpoint_override", endpoint, "ironic")
    driver = IronicDriver(None)
    assert driver.ironic_connection
    return driver


def instance_on(node, uuid, project):
    flavor = objects.Flavor(
        name="metal",
        flavorid="1",
        vcpus=1,
        memory_mb=1024,
        root_gb=10,
        ephemeral_gb=0,
        swap=0,
        extra_specs={},
    )
    return objects.Instance(
        id=1,
        uuid=uuid,
        node=node,
        host="compute",
        display_name="server",
        flavor=flavor,
        project_id=project,
        user_id="user",
        image_ref=uuid,
        config_drive="",
        system_metadata={},
        task_state=None,
        vm_state="building",
    )


def vif_model(ident):
    subnet = model.Subnet(cidr="192.0.2.0/24", ips=[model.FixedIP("192.0.2.9")])
    network = model.Network(id="network", subnets=[subnet], mtu=1500)
    return model.VIF(id=ident, address="fa:16:3e:00:00:00", network=network, type="other")


def call(name, endpoint, node, project, instance, vifs):
    with CONNECTING:
        driver = driver_for(endpoint)
    admin = context.get_admin_context()
    server = instance_on(node, instance, project)
    networks = model.NetworkInfo([vif_model(vif) for vif in vifs])
    image = objects.ImageMeta.from_dict({"id": instance, "disk_format": "raw"})
    arguments = {
        "prepare_for_spawn": (server,),
        "prepare_networks_before_block_device_mapping": (server, networks),
        "attach_interface": (admin, server, image, *networks),
        "detach_interface": (admin, server, *networks),
        "unplug_vifs": (server, networks),
        "spawn": (admin, server, image, [], None, {}, networks),
        "destroy": (admin, server, networks),
    }
    if name == "network_metadata":
        return driver._get_network_metadata(driver._get_node(node), networks)
    return getattr(driver, name)(*arguments[name])


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"ready": True})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            self.answer({"result": call(self.path[1:], **body)})
        except Exception as error:
            traceback.print_exc()
            self.answer({"error": f"{type(error).__name__}: {error}"})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def main(config_file, port):
    objects.register_all()
    config.parse_args(
        ["nova"],
        default_config_files=[config_file],
        configure_db=False,
        init_rpc=False,
    )
    mock.patch.object(objects.Instance, "refresh").start()
    mock.patch.object(objects.Instance, "save").start()
    address = ("127.0.0.1", int(port))
    http.server.ThreadingHTTPServer(address, Handler).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
