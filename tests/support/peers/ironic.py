"""Ironic itself, to compare with and to plug into."""

import os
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


def with_plugin(config, service_url):
    """An Ironic with the plug-in, and the hardware types of ``guests/lab_hardware.py``."""
    options = {
        "DEFAULT": {
            "enabled_hardware_types": "lab,ironic-vif-lab,ironic-vif-manual-management",
            "enabled_network_interfaces": "ironic-vif,neutron",
            "default_network_interface": None,
            "enabled_boot_interfaces": "fake,pxe",
            "enabled_deploy_interfaces": "lab,noop",
        },
        "api": {"middleware": "ironic-vif"},
        "ironic_vif": {"auth_type": "none", "endpoint_override": service_url, "sweep_interval": 2},
    }
    ironic = Ironic(processes.merge_config(options, config), packages=environments.THIS_PROJECT)
    directory = ironic.directory
    ironic.config.update(pxe={"tftp_root": directory}, deploy={"http_root": directory})
    guests = {
        "ironic.hardware.types": {
            "lab": "lab_hardware:Stock",
            "ironic-vif-lab": "lab_hardware:WithPlugin",
        },
        "ironic.hardware.interfaces.deploy": {"lab": "lab_hardware:Deploy"},
    }
    processes.declare_entry_points(directory, guests)
    for process in ironic.processes:
        process.env["PYTHONPATH"] = f"{environments.GUESTS}{os.pathsep}{directory}"
    return ironic
