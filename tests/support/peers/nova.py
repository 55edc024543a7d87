"""Nova's real bare-metal driver, called as the compute manager calls it."""

import uuid

from tests.support import processes
from tests.support.http import Client
from tests.support.peers import environments


class NovaError(Exception):
    """The driver raised; the text begins with the name of its exception."""


class Nova(processes.Managed):
    def __init__(self, config=None):
        super().__init__()
        self.config = config
        self.process = None
        self._port = processes.free_port()
        self._bridge = Client(f"http://127.0.0.1:{self._port}", timeout=300)

    def start(self):
        home = environments.install("nova")
        directory = self.own_directory()
        defaults = {
            "DEFAULT": {
                "host": "compute",
                "my_ip": "127.0.0.1",
                "state_path": directory,
                "transport_url": "fake:/",
            },
            "ironic": {"auth_type": "none", "api_retry_interval": 1},
            "oslo_concurrency": {"lock_path": directory},
        }
        config = processes.write_config(
            directory / "nova.conf",
            processes.merge_config(defaults, self.config),
        )
        bridge = environments.GUESTS / "nova_bridge.py"
        argv = [home / "bin" / "python", bridge, config, self._port]
        self.process = processes.Process("nova", argv, directory)
        self.own_process(self.process)
        self.process.wait_until(lambda: self._bridge.get("/").ok())
        return self

    def instance(self, endpoint, node, project="project"):
        """A new instance on a node of the bare-metal API at ``endpoint``."""
        return Instance(self._bridge, endpoint, node, project)


class Instance:
    """Each method is the driver's, and takes the ids of Neutron ports."""

    def __init__(self, bridge, endpoint, node, project):
        self.uuid = str(uuid.uuid4())
        self._bridge = bridge
        self._where = {"endpoint": endpoint, "node": node, "project": project}

    def prepare_for_spawn(self):
        self._call("prepare_for_spawn")

    def prepare_networks(self, *vifs):
        self._call("prepare_networks_before_block_device_mapping", *vifs)

    def spawn(self, *vifs):
        self._call("spawn", *vifs)

    def attach_interface(self, vif):
        self._call("attach_interface", vif)

    def detach_interface(self, vif):
        self._call("detach_interface", vif)

    def unplug_vifs(self, *vifs):
        self._call("unplug_vifs", *vifs)

    def destroy(self, *vifs):
        self._call("destroy", *vifs)

    def network_metadata(self, *vifs):
        return self._call("network_metadata", *vifs)

    def _call(self, name, *vifs):
        body = {**self._where, "instance": self.uuid, "vifs": vifs}
        answer = self._bridge.post(f"/{name}", body).ok()
        if "error" in answer:
            raise NovaError(answer["error"])
        return answer["result"]
