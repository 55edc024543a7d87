"""The cost of a new network, and of an attach to it, as networks and nodes grow in number."""

import collections
import contextlib
import statistics

from ironic_vif.db import schema
from ironic_vif.model import networks as settings
from ironic_vif.model import vif_keys
from ironic_vif.model.records import Network, new_uuid
from tools.benchmark import site, traffic
from tools.benchmark.figures import figure

NETWORKS, NODES = 4_000, 10_000
NETWORKS_PER_PROJECT = 10
FIRST_VLAN, CIDR = 2, "10.0.0.0/24"
# The larger site has only 93 VLANs left for these.
TURNS, EACH_TURN = 8, 10
MOST_GROWTH = 1.5
CONFIG = {"standalone": {"wait_for_events": False}}


def _member(port, network, host):
    vif = site.held_vif(port, new_uuid())
    vif.vif["network"], vif.project, vif.vlan = network.name, network.project, network.vlan
    vif.network_uuid, vif.network_name = network.uuid, network.name
    vif.network_addresses = [f"10.0.0.{host}"]
    vif.from_network = settings.settings_for(network, vif.vif, vif.network_addresses)
    vif.details = vif_keys.details(vif)
    return vif


def _fill(service, network_count, node_count):
    """Nodes with two ports, the first on a network. Returns the nodes."""
    networks = []
    for number in range(network_count):
        project, place = divmod(number, NETWORKS_PER_PROJECT)
        fields = {"project": f"p{project}", "quota_slot": place, "vlan": FIRST_VLAN + number}
        networks.append(Network(name=f"net{place}", cidr=CIDR, **fields))
    nodes, ports = site.machines(node_count, 2, network_interface="standalone")
    vifs = []
    for number, (node, port) in enumerate(zip(nodes, ports[::2], strict=True)):
        earlier, place = divmod(number, network_count)
        node.owner = networks[place].project
        vifs.append(_member(port, networks[place], earlier + 1))
    addresses = [
        {"network_uuid": vif.network_uuid, "address": address, "attachment_uuid": vif.uuid}
        for vif in vifs
        for address in vif.network_addresses
    ]
    service.stop()
    site.seed(service, nodes, ports, vifs)
    with site.store(service) as connection:
        connection.execute(schema.networks.insert(), list(map(schema.insert_values, networks)))
        connection.execute(schema.network_addresses.insert(), addresses)
        is_taken = schema.vlans.c.vlan.between(FIRST_VLAN, networks[-1].vlan)
        connection.execute(schema.vlans.update().where(is_taken), {"freed_at": None})
    service.start()
    return nodes


def _requests(nodes):
    creates, attaches = [], []
    for node in nodes:
        name = f"for-{node.uuid}"
        network, vif = (
            {"name": name, "project": node.owner, "cidr": CIDR},
            {"id": name, "network": name},
        )
        creates.append(traffic.request("POST", "/v1/networks", network))
        attaches.append(traffic.request("POST", f"/v1/nodes/{node.uuid}/vifs", vif))
    return {"create": creates, "attach": attaches}


def networks(size):
    """Create a network and attach to it, at 4,000 networks and 10,000 nodes and at a tenth."""
    turns = 1 + min(size(TURNS), TURNS)
    sizes = [
        (min(size(NETWORKS // part), NETWORKS), max(size(NODES // part), turns * EACH_TURN))
        for part in (10, 1)
    ]
    times = collections.defaultdict(lambda: ([], []))
    with contextlib.ExitStack() as stack:
        services = [stack.enter_context(site.running(config=CONFIG)) for _ in sizes]
        fleets = [_fill(service, *each) for service, each in zip(services, sizes, strict=True)]
        # The sites take turns, which spreads any drift of the machine. The first turn warms up.
        for turn in range(turns):
            for place, (service, nodes) in enumerate(zip(services, fleets, strict=True)):
                for name, requests in _requests(nodes[turn::turns][:EACH_TURN]).items():
                    answers = traffic.all_ok(traffic.send(service.url, requests))
                    times[name][place].extend(each.ms for each in answers if turn)
    for name, samples in times.items():
        few, many = map(statistics.median, samples)
        yield figure(
            f"{name} ({few:.1f} and {many:.1f} ms), growth", many / few, at_most=MOST_GROWTH
        )
