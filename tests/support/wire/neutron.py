"""Neutron on the wire: networking-generic-switch over SSH, and the OVS and DHCP agents.

Three switches stand in a row. Servers hang on leaf1 and leaf2, and the agents run on netnode.
"""

import typing
import urllib.parse

from tests.support import processes
from tests.support.lab import PHYSNET, Lab
from tests.support.peers.generic_switch import GenericSwitchNeutron
from tests.support.wire.servers import Server
from tests.support.wire.switches import BRIDGE, Switch
from tests.support.wire.tunnel import tunnel

# The DHCP agent makes namespaces and starts daemons. In process and mount namespaces of its
# own, they all end with it, however it ends.
CONTAINED = (
    *("unshare", "--pid", "--fork", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'mount -t tmpfs none /run/netns && "$@"', "sh"),
)
PRIVSEP_SECTIONS = ("", "_namespace", "_link", "_dhcp_release", "_ovs_vsctl", "_conntrack")


class Network(typing.NamedTuple):
    id: str
    vlan: int
    dhcp_address: str


class WireNeutron(GenericSwitchNeutron):
    """``servers`` are cabled to the two leaves in turn. The fake switch is there as well.

    ``served`` holds the networks with DHCP: provisioning, cleaning, and a tenant's blue and red.
    """

    has_agents = True

    def __init__(self, baremetal_url, servers=2):
        super().__init__(baremetal_url)
        self._server_count = servers
        self._with_dhcp = []

    def prepare(self):
        keep = self.resources.enter_context
        *self.leaves, self._netnode = (keep(Switch(n)) for n in ("leaf1", "leaf2", "netnode"))
        self.leaves[0].join(self.leaves[1])
        self.leaves[1].join(self._netnode)
        self.servers = [
            keep(Server(self.leaves[number % 2], f"p{number // 2 + 1}"))
            for number in range(self._server_count)
        ]
        super().prepare()
        # dnsmasq reads its hosts again after it has dropped root's rights.
        self._directory.chmod(0o711)

    def start(self):
        super().start()
        for name in ("blue", "red"):
            self.networks[name] = self._network_with_dhcp(name)
        self.served = {name: self._once_served(name) for name in self._with_dhcp}
        return self

    def _network_with_dhcp(self, name):
        lab = Lab(None, self)
        network = lab.network(name=name)
        self._with_dhcp.append(name)
        lab.subnet(network, f"10.{len(self._with_dhcp)}.0.0/16")
        return network

    def _once_served(self, name):
        self.dhcp_agent.wait_until(lambda: self._describe(self.networks[name]), 300)
        return self._describe(self.networks[name])

    def _describe(self, network):
        ports = Lab(None, self).neutron_ports(network_id=network, device_owner="network:dhcp")
        assert [port["status"] for port in ports] == ["ACTIVE"], ports
        assert (self._directory / "dhcp" / network / "pid").exists(), "dnsmasq has not started"
        shown = self.api.get(f"/v2.0/networks/{network}").ok()["network"]
        address = ports[0]["fixed_ips"][0]["ip_address"]
        return Network(network, shown["provider:segmentation_id"], address)

    def _service_network(self, name):
        # Each DHCP server takes seconds to start.
        if name in ("provisioning", "cleaning"):
            return self._network_with_dhcp(name)
        return Lab(None, self).network(name=name)

    def _back_end_config(self):
        wire = {
            "DEFAULT": {"dhcp_agent_notification": True},
            "ml2": {"mechanism_drivers": "openvswitch,genericswitch"},
            **{f"genericswitch:{leaf.name}": leaf.ssh for leaf in self.leaves},
        }
        return processes.merge_config(super()._back_end_config(), wire)

    def _start_agents(self):
        config = processes.merge_config(self._common_config(), self._agent_config())
        processes.write_config(self._directory / "agent.conf", config)
        variables = (f"{name}={value}" for name, value in self._netnode.ovs.env.items())
        prefix = [*self._netnode.prefix, *CONTAINED, "env", *variables]
        self._netnode.ovs.add_bridge("br-int")
        agents = {
            name: self._launch_command(name, "agent.conf", prefix)
            for name in ("neutron-openvswitch-agent", "neutron-dhcp-agent")
        }
        self.dhcp_agent = agents["neutron-dhcp-agent"]
        for name, agent in agents.items():
            path = f"/v2.0/agents?binary={name}"
            agent.wait_until(lambda path=path: self.api.get(path).ok()["agents"], 300)

    def _agent_config(self):
        broker = urllib.parse.urlsplit(self._transport_url)
        port = self.resources.enter_context(tunnel(self._netnode, (broker.hostname, broker.port)))
        login = broker.netloc.rpartition("@")[0]
        helper = f"{self._home}/bin/privsep-helper --config-file {self._directory}/agent.conf"
        return {
            "DEFAULT": {
                "host": self._netnode.name,
                "transport_url": broker._replace(netloc=f"{login}@127.0.0.1:{port}").geturl(),
                "interface_driver": "openvswitch",
            },
            "agent": {
                "root_helper": "env",
                "polling_interval": 1,
                # dnsmasq 2.90 can crash as it forgets a port that had DHCP options and a lease.
                "check_child_processes_interval": 1,
            },
            "ovs": {
                "datapath_type": "netdev",
                "ovsdb_connection": self._netnode.ovs.address,
                "bridge_mappings": f"{PHYSNET}:{BRIDGE}",
            },
            "securitygroup": {"firewall_driver": "noop"},
            **{f"privsep{suffix}": {"helper_command": helper} for suffix in PRIVSEP_SECTIONS},
        }
