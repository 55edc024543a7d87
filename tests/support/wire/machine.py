"""A lab server that is enrolled as a node."""

from tests.support.wire import frames


class Machine:
    """``networks`` are the wire's served networks by name. ``link`` changes the link data."""

    def __init__(self, lab, server, networks, **link):
        self.lab, self.server, self.networks = lab, server, networks
        self.node = lab.node()
        lab.port(self.node, address=server.mac, local_link_connection=server.link | link)

    def remove(self):
        """Leave the server free for another node."""
        self.lab.set_target(self.node, "none")
        self.delete_vifs()
        self.lab.api.delete(f"/v1/nodes/{self.node}").ok()

    def delete_vifs(self):
        """An unbound port of Nova's that stayed would hold the DHCP agent up for seconds."""
        for vif in self.lab.vifs(self.node):
            self.lab.detach(self.node, vif).ok()
            if trunk := self.lab.neutron_port(vif).get("trunk_details"):
                self.lab.neutron.api.delete(f"/v2.0/trunks/{trunk['trunk_id']}").ok()
            self.lab.neutron.api.delete(f"/v2.0/ports/{vif}").ok()

    def address(self):
        """The address of the one Neutron port that is bound to the node."""
        ports = self.lab.neutron_ports(host=self.node)
        [port] = [port for port in ports if port["binding:vif_type"] == "other"]
        return port["fixed_ips"][0]["ip_address"]

    def first_lease(self):
        """The address and the boot file that one request gets, or None."""
        lease = self.server.lease()
        return lease and (lease.address, lease.options.get(frames.BOOT_FILE, b"").strip(b"\0"))

    def assert_reaches_only(self, untagged=None, tagged=()):
        """Look for every network's DHCP server, without a tag and with every network's tag."""
        names = {network.dhcp_address: name for name, network in self.networks.items()}
        vlans = [network.vlan for network in self.networks.values()]
        wanted = {(self.networks[name].vlan, name) for name in tagged}
        if untagged:
            wanted.add((None, untagged))
        found = {(tag, names[ip]) for tag, ip in self.server.reached(names, vlans, len(wanted))}
        assert found == wanted, f"it reaches {found}, not {wanted}"
