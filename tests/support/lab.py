"""Short ways to build and inspect a fleet, on a fake or a real Neutron."""

import secrets

from tests.support.http import query

PHYSNET = "physnet1"
SWITCH = "sw1"
WAIT_SECONDS = 60


def fresh_mac():
    return "52:" + secrets.token_bytes(5).hex(":")


def fresh_name(prefix="test"):
    return f"{prefix}-{secrets.token_hex(6)}"


def link(**fields):
    """Link data, on a switch of its own unless ``switch_id`` is given.

    Both Neutrons read the ``port_id``. "fail..." is refused, "slow:N" keeps the
    request waiting N seconds, and "late:N" turns ACTIVE N seconds after it.
    """
    return {
        "switch_id": fresh_mac(),
        "switch_info": SWITCH,
        "port_id": fresh_name("eth"),
        **fields,
    }


def _create(client, path, defaults, fields, envelope=None):
    body = {k: v for k, v in {**defaults, **fields}.items() if v is not None}
    if envelope:
        return client.post(path, {envelope: body}).ok()[envelope]
    return client.post(path, body).ok()


def _subports(vifs_by_tag):
    return [
        {"port_id": vif, "segmentation_type": "vlan", "segmentation_id": tag}
        for tag, vif in vifs_by_tag.items()
    ]


class Lab:
    """``api`` is a Client; ``neutron`` is anything with a Client as ``api``.

    Methods that create something return its id, and a field given as None is
    left out. NICs and networks are on ``PHYSNET`` by default.
    """

    link = staticmethod(link)

    def __init__(self, api, neutron=None):
        self.api = api
        self.neutron = neutron
        self._default_network = None

    def node(self, **fields):
        defaults = {"driver": "fake-hardware", "network_interface": "neutron"}
        return _create(self.api, "/v1/nodes", defaults, fields)["uuid"]

    def port(self, node, **fields):
        defaults = {
            "node_uuid": node,
            "address": fresh_mac(),
            "local_link_connection": link(),
            "physical_network": PHYSNET,
        }
        return _create(self.api, "/v1/ports", defaults, fields)["uuid"]

    def live_node(self, *switch_ports, **fields):
        """A node on the tenant network, with a port for each switch port named, or with one."""
        node = self.node(**fields)
        for name in switch_ports or ("eth0",):
            self.port(node, local_link_connection=link(port_id=name))
        self.set_target(node, "tenant")
        return node

    def group(self, node, members=0, **fields):
        """A portgroup, with that many new ports in it."""
        defaults = {"node_uuid": node, "address": fresh_mac()}
        group = _create(self.api, "/v1/portgroups", defaults, fields)["uuid"]
        for _ in range(members):
            self.port(node, portgroup_uuid=group)
        return group

    def network(self, physical_network=PHYSNET, **fields):
        defaults = {"name": fresh_name("net")}
        if physical_network and "segments" not in fields:
            defaults["provider:network_type"] = "vlan"
            defaults["provider:physical_network"] = physical_network
        return self._in_neutron("network", defaults, fields)

    def overlay(self, kind="vxlan"):
        """A network that has a VLAN only while a port is bound."""
        return self.network(None, **{"provider:network_type": kind})

    def vlans(self, network):
        """By physical network, with the dynamic ones."""
        found = self.neutron.api.get(query("/v2.0/segments", network_id=network)).ok()["segments"]
        vlans = (each for each in found if each["network_type"] == "vlan")
        return {each["physical_network"]: each["segmentation_id"] for each in vlans}

    def segment(self, network, physical_network, **fields):
        defaults = {
            "network_id": network,
            "network_type": "vlan",
            "physical_network": physical_network,
        }
        return self._in_neutron("segment", defaults, fields)

    def subnet(self, network, cidr="192.0.2.0/24", **fields):
        defaults = {"network_id": network, "cidr": cidr, "ip_version": 4}
        return self._in_neutron("subnet", defaults, fields)

    def vif(self, **fields):
        """An unbound Neutron port; those of one Lab share a network."""
        if "network_id" not in fields:
            self._default_network = self._default_network or self.network()
        defaults = {"network_id": self._default_network}
        return self._in_neutron("port", defaults, fields)

    def trunk(self, parent, subports=None):
        """A trunk on that VIF; ``subports`` maps each VLAN tag to a VIF."""
        fields = {"port_id": parent, "sub_ports": _subports(subports or {})}
        return self._in_neutron("trunk", {}, fields)

    def add_subports(self, trunk, subports):
        body = {"sub_ports": _subports(subports)}
        return self.neutron.api.put(f"/v2.0/trunks/{trunk}/add_subports", body)

    def remove_subports(self, trunk, *vifs):
        body = {"sub_ports": [{"port_id": vif} for vif in vifs]}
        return self.neutron.api.put(f"/v2.0/trunks/{trunk}/remove_subports", body)

    def disable(self, vif):
        self.neutron.api.put(f"/v2.0/ports/{vif}", {"port": {"admin_state_up": False}}).ok()

    def enable(self, vif):
        self.neutron.api.put(f"/v2.0/ports/{vif}", {"port": {"admin_state_up": True}}).ok()

    def links(self, node):
        """The link data of the node's ports, oldest first."""
        ports = self.api.get(f"/v1/nodes/{node}/ports/detail").ok()["ports"]
        return [port["local_link_connection"] for port in ports]

    def attach(self, node, vif, headers=None, **fields):
        return self.api.post(f"/v1/nodes/{node}/vifs", {"id": vif, **fields}, headers=headers)

    def detach(self, node, vif, headers=None):
        return self.api.delete(f"/v1/nodes/{node}/vifs/{vif}", headers=headers)

    def vifs(self, node):
        """The ids that the node lists."""
        listed = self.api.get(f"/v1/nodes/{node}/vifs").ok()["vifs"]
        return [vif["id"] for vif in listed]

    def vif_state(self, vif):
        """The VIF's state, or None if the service has no record of it."""
        reply = self.api.get(f"/v1/vifs/{vif}")
        return None if reply.status == 404 else reply.ok()["state"]

    def neutron_port(self, vif):
        """The port as Neutron has it, or None if it is gone."""
        reply = self.neutron.api.get(f"/v2.0/ports/{vif}")
        return None if reply.status == 404 else reply.ok()["port"]

    def assert_unbound(self, vif):
        """Assert that neither the service nor Neutron holds a trace of an attachment."""
        port = self.neutron_port(vif)
        binding = [port[f"binding:{key}"] for key in ("vif_type", "host_id", "profile")]
        assert binding == ["unbound", "", {}], port
        assert self.vif_state(vif) is None

    def neutron_ports(self, host=None, **filters):
        path = query("/v2.0/ports", **{"binding:host_id": host}, **filters)
        return self.neutron.api.get(path).ok()["ports"]

    def set_target(self, node, target, wait=True, **fields):
        """Move the node; with ``wait``, assert that it gets ready."""
        body = {"target": target, **fields}
        self.api.put(f"/v1/nodes/{node}/network", body).ok()
        if not wait:
            return None
        network = self.node_network(node, wait="ready")
        assert network["state"] == "ready", network
        return network

    def node_network(self, node, wait=None, timeout=WAIT_SECONDS):
        path = f"/v1/nodes/{node}/network"
        if wait:
            path = query(path, wait=wait, timeout=timeout)
        return self.api.get(path).ok()

    def history(self, **filters):
        return self.api.get(query("/v1/history", **filters)).ok()["history"]

    def _in_neutron(self, kind, defaults, fields):
        path = f"/v2.0/{kind}s"
        return _create(self.neutron.api, path, defaults, fields, kind)["id"]
