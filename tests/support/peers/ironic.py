"""Ironic itself, to compare with and to plug into."""

import types

from tests.support import processes
from tests.support.peers import environments
from tests.support.service import Service

FAKE_ONLY = ("boot", "deploy", "management", "power")
OPTIONAL = ("inspect", "vendor", "console", "bios", "raid", "firmware")


class Ironic(Service):
    """Started, stopped and configured as a ``Service`` is.

    ``packages`` are more arguments for pip, such as ``('-e', PROJECT_ROOT)``.
    """

    COMMANDS = types.MappingProxyType(
        {
            "serve": ("ironic",),
            "api": ("ironic-api",),
            "conductor": ("ironic-conductor",),
        }
    )

    def __init__(self, config=None, mode="embedded", *, packages=(), **options):
        self.home = environments.install("ironic", tuple(packages))
        defaults = {
            "DEFAULT": {
                "rpc_transport": "none" if mode == "embedded" else "oslo",
                "host": "localhost",
                "my_ip": "127.0.0.1",
                "enabled_hardware_types": "fake-hardware",
                **{f"enabled_{k}_interfaces": "fake" for k in FAKE_ONLY},
                **{f"enabled_{k}_interfaces": f"fake,no-{k}" for k in OPTIONAL},
                "enabled_network_interfaces": "flat,neutron,noop",
                "default_network_interface": "flat",
            },
            "json_rpc": {"host_ip": "127.0.0.1", "port": processes.free_port()},
            "conductor": {"automated_clean": False},
            "dhcp": {"dhcp_provider": "none"},
        }
        config = processes.merge_config(defaults, config)
        super().__init__(config, mode, **options)
        locks = self.config.setdefault("oslo_concurrency", {})
        locks.setdefault("lock_path", self.directory)

    def _command(self, name):
        return self.home / "bin" / name

    def _is_ready(self, client):
        # The API answers before a conductor has registered its drivers.
        return client.get("/v1/drivers").ok()["drivers"]

    def _create_schema(self):
        processes.run(
            self._command("ironic-dbsync"),
            *("--config-file", self.config_file, "create_schema"),
            env=self.env,
        )
