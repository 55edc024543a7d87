"""Ironic itself, to compare with and to plug into."""

import os
import socket
import types

from tests.support import processes
from tests.support.http import eventually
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


class IronicNetworking(Ironic):
    """Ironic with its ``ironic-networking`` service, which drives one switch through NGS.

    ``switch`` holds networking-generic-switch's options. Links name it by ``switch_id``.
    """

    def __init__(self, switch, switch_id):
        config = {
            "DEFAULT": {
                "enabled_network_interfaces": "ironic-networking",
                "default_network_interface": "ironic-networking",
            },
            "ironic_networking": {
                "rpc_transport": "json-rpc",
                "enabled_switch_drivers": "generic-switch",
                "idle_network": f"access/native_vlan={switch['ngs_port_default_vlan']}",
            },
            "ironic_networking_json_rpc": {"host_ip": "127.0.0.1", "port": processes.free_port()},
        }
        super().__init__(config, packages=[environments.GENERIC_SWITCH])
        kept = {key: switch[key] for key in ("device_type", "port", "username", "key_file")}
        named = {"driver_type": "generic-switch", "address": switch["ip"], "mac_address": switch_id}
        self._switches = {"switch:lab": kept | named}

    def start(self, wait=True):
        super().start(wait)
        drivers = self.directory / "drivers"
        drivers.mkdir()
        own = {
            "DEFAULT": {"rpc_transport": "json-rpc"},
            "ironic_networking": {
                "driver_config_dir": drivers,
                "switch_config_file": processes.write_config(
                    self.directory / "switches.ini", self._switches
                ),
            },
        }
        config = self.directory / "networking.conf"
        processes.write_config(config, processes.merge_config(self.config, own))
        argv = [
            self._command("ironic-networking"),
            "--config-file",
            config,
            "--config-dir",
            drivers,
        ]
        networking = self.own_process(processes.Process("networking", argv, self.directory))
        address = ("127.0.0.1", self.config["ironic_networking_json_rpc"]["port"])
        networking.wait_until(lambda: _is_listening(address))
        return self


def _is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def adopt(api, node):
    """Make the node active, as only then Ironic wires a tenant network."""
    for verb, state in (("manage", "manageable"), ("adopt", "active")):
        api.put(f"/v1/nodes/{node}/states/provision", {"target": verb}).ok()
        eventually(lambda state=state: _rests_in(api.get(f"/v1/nodes/{node}").ok(), state))


def _rests_in(node, state):
    return node["provision_state"] == state and not node.get("reservation")


def with_plugin(config, service_url):
    """An Ironic with the plug-in, and the hardware types of ``guests/lab_hardware.py``."""
    options = {
        "DEFAULT": {
            "enabled_hardware_types": "lab,ironic-vif-lab,ironic-vif-manual-management",
            "enabled_network_interfaces": "ironic-vif,neutron",
            "default_network_interface": None,
            "enabled_boot_interfaces": "fake,pxe,lab-media",
            "enabled_deploy_interfaces": "lab,noop",
            "enabled_rescue_interfaces": "lab,no-rescue",
            "enabled_inspect_interfaces": "lab,no-inspect",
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
        "ironic.hardware.interfaces.boot": {"lab-media": "lab_hardware:VirtualMedia"},
        "ironic.hardware.interfaces.deploy": {"lab": "lab_hardware:Deploy"},
        "ironic.hardware.interfaces.rescue": {"lab": "lab_hardware:Rescue"},
        "ironic.hardware.interfaces.inspect": {"lab": "lab_hardware:Inspect"},
    }
    processes.declare_entry_points(directory, guests)
    for process in ironic.processes:
        process.env["PYTHONPATH"] = f"{environments.GUESTS}{os.pathsep}{directory}"
    return ironic
