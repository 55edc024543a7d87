"""Neutron's server, and a Neutron with networking-baremetal, its agent and a lab switch."""

import json
import os

from tests.support import processes, servers
from tests.support.http import Client, query
from tests.support.lab import PHYSNET, SWITCH, Lab
from tests.support.peers import environments
from tests.support.service import SERVICE_NETWORKS, neutron_config

NO_CREDENTIALS = {"auth_type": "none"}
# Without Keystone every caller is an admin, and none has the service role.
NOAUTH_POLICY = {
    f"{verb}_port:binding:profile": "role:admin or role:service" for verb in ("create", "update")
}
GUEST_DRIVERS = {
    "networking_baremetal.drivers": {"lab": "lab_switch:Switch"},
    "generic_switch.devices": {"netmiko_steered": "steered_switch:Switch"},
}
WITHOUT_OVN = {
    "l2vni": {
        "enable_l2vni_trunk_reconciliation": False,
        "enable_l2vni_trunk_reconciliation_events": False,
    },
    "baremetal_agent": {
        "enable_ha_chassis_group_alignment": False,
        "enable_router_ha_binding": False,
        "enable_router_ha_binding_events": False,
    },
}


class NeutronServer(processes.Managed):
    """``baremetal_url`` must answer before ``start``, and so must Keystone.

    ``config`` is laid over the server's options. The five service networks
    exist, by name. A subclass adds a back end.
    """

    has_agents = False
    api_workers = 1

    def __init__(self, baremetal_url, keystone=None, config=None):
        super().__init__()
        self.baremetal_url = baremetal_url
        self.keystone = keystone
        self.config = config
        self._as_client = keystone.service_user if keystone else NO_CREDENTIALS
        self._as_notifier = keystone.notifier_user if keystone else NO_CREDENTIALS
        self.port = processes.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = Client(self.url, version=None)
        self.networks = {}
        self.processes = []
        self._home = self._directory = self._transport_url = None

    def client_config(self):
        """The options of an ironic-vif or an Ironic that uses this Neutron."""
        return processes.merge_config(neutron_config(self.url), {"neutron": self._as_client})

    def prepare(self):
        """The part of ``start`` that needs no other peer."""
        self._home = environments.install("neutron")
        self._directory = self.own_directory()
        self._transport_url = self._transport()
        self._write_config()
        processes.declare_entry_points(self._directory, GUEST_DRIVERS)
        processes.run(
            self._home / "bin" / "neutron-db-manage",
            *("--config-file", self._directory / "neutron.conf"),
            *("upgrade", "heads"),
        )

    def start(self):
        if self._home is None:
            self.prepare()
        module = "neutron.wsgi.api"
        serve = environments.wsgi_server(self._home, module, self.port, 8, self.api_workers)
        server = self._launch("neutron", serve)
        if self.has_agents:
            rpc = self._launch_command("neutron-rpc-server", "neutron.conf")
            # An agent's first call would wait a minute if nothing listened yet.
            rpc.wait_until(lambda: "q-reports-plugin" in servers.queues(self._transport_url), 300)
        if self.keystone:
            self.api = self.keystone.client(self.url, self.keystone.service_user, version=None)
        server.wait_until(lambda: self.api.get("/v2.0/networks").ok(), 300)
        self._start_agents()
        for name in SERVICE_NETWORKS:
            self.networks[name] = self._service_network(name)
        return self

    def log(self):
        """The API server's log."""
        return self.processes[0].log()

    def _back_end_config(self):
        raise NotImplementedError

    def _start_agents(self):
        pass

    def _service_network(self, name):
        lab = Lab(None, self)
        network = lab.network(name=name)
        lab.subnet(network, "10.0.0.0/16")
        return network

    def _transport(self):
        if self.has_agents:
            return self.resources.enter_context(servers.virtual_host())
        return "fake:/"

    def _launch_command(self, name, config, prefix=()):
        argv = [*prefix, self._home / "bin" / name, "--config-file", config]
        return self._launch(name, argv)

    def _launch(self, name, argv):
        directory = str(self._directory)
        env = {
            "PYTHONPATH": f"{environments.GUESTS}{os.pathsep}{directory}",
            "TMPDIR": directory,
            "OS_NEUTRON_CONFIG_DIR": directory,
            "OS_NEUTRON_CONFIG_FILES": "neutron.conf",
            # The OVN driver must know the number of workers, and cannot ask gunicorn.
            "ASGI_WORKERS": str(self.api_workers),
        }
        process = processes.Process(name, argv, self._directory, env)
        self.processes.append(process)
        return self.own_process(process)

    def _common_config(self):
        return {
            "DEFAULT": {"transport_url": self._transport_url, "state_path": self._directory},
            "oslo_concurrency": {"lock_path": self._directory},
            "ironic": {**self._as_notifier, "endpoint_override": self.baremetal_url},
        }

    def _write_config(self):
        keep, directory = self.resources.enter_context, self._directory
        policy = directory / "policy.yaml"
        policy.write_text(json.dumps({} if self.keystone else NOAUTH_POLICY))
        server = {
            "DEFAULT": {
                "core_plugin": "ml2",
                "service_plugins": "segments",
                "auth_strategy": "noauth",
                "api_paste_config": self._home / "etc/neutron/api-paste.ini",
                "notify_nova_on_port_status_changes": False,
                "notify_nova_on_port_data_changes": False,
                "dhcp_agent_notification": False,
                "rpc_workers": 1,
                "rpc_state_report_workers": 0,
                "agent_down_time": 3600,
            },
            "database": {"connection": keep(servers.database("mariadb"))},
            "quotas": {f"quota_{k}": -1 for k in ("port", "network", "subnet")},
            "ml2": {"type_drivers": "flat,vlan", "project_network_types": "vlan"},
            "ml2_type_flat": {"flat_networks": "*"},
            "ml2_type_vlan": {"network_vlan_ranges": f"{PHYSNET}:100:399"},
            "ironic": {"enable_notifications": True},
            "oslo_policy": {"policy_file": policy},
        }
        tokens = self.keystone and self.keystone.middleware_config()
        layers = self._common_config(), server, self._back_end_config(), tokens, self.config
        processes.write_config(directory / "neutron.conf", processes.merge_config(*layers))


class Neutron(NeutronServer):
    """Neutron with networking-baremetal."""

    has_agents = True

    def wait_for_agent(self, *nodes):
        """Wait until the agent has read the nodes' ports; only then they bind."""
        path = query("/v2.0/agents", host=nodes)

        def all_reported():
            agents = self.api.get(path).ok()["agents"]
            return len(nodes) == sum(
                PHYSNET in agent["configurations"]["bridge_mappings"] for agent in agents
            )

        self.agent.wait_until(all_reported)

    def _back_end_config(self):
        return {
            "ml2": {"mechanism_drivers": "baremetal"},
            "networking_baremetal": {"enabled_devices": SWITCH},
            SWITCH: {"driver": "lab", "switch_info": SWITCH},
        }

    def _start_agents(self):
        agent = {**WITHOUT_OVN, "agent": {"report_interval": 1}}
        config = processes.merge_config(self._common_config(), agent)
        processes.write_config(self._directory / "agent.conf", config)
        self.agent = self._launch_command("ironic-neutron-agent", "agent.conf")
