"""The cost of each kind of search as the fleet grows."""

import collections
import contextlib
import ipaddress
import json
import random
import statistics
import uuid

from ironic_vif.model.records import Portgroup, new_uuid
from tests.support.http import query
from tools.benchmark import site, traffic
from tools.benchmark.figures import figure

FLEETS = (1_000, 100_000)
RACK = 40
PAGE = 25
TURNS = 8
EACH_TURN = 5
NODES_PER_SEED = 10_000
MOST_GROWTH = 3


def _wire(number, node, ports):
    """Give a node a name, a bond and a VIF with a subport. Returns them, and its searches."""
    rack, slot = divmod(number, RACK)
    node.name, node.extra, node.lessee = f"r{rack:04}-n{slot:02}", {"rack": f"r{rack}"}, f"p{rack}"
    bond = Portgroup(node_uuid=node.uuid, name=f"{node.name}-bond0", mode="802.3ad")
    for side, port in zip("ab", ports, strict=True):
        link = {"switch_info": f"leaf{rack}{side}", "port_id": f"Ethernet1/{slot}"}
        port.portgroup_uuid, port.local_link_connection = bond.uuid, link
    network = {"id": str(uuid.uuid5(uuid.NAMESPACE_OID, str(rack))), "name": f"net{rack}"}
    address, mac = str(ipaddress.ip_address("10.0.0.1") + number), number.to_bytes(3).hex(":")
    subport = {"id": new_uuid(), "vlan": 4000, "network_id": "storage", "fixed_ips": []}
    vif = site.held_vif(ports[0], new_uuid())
    vif.details = {
        "network": network,
        "vlan": rack + 2,
        "mac_address": f"fa:16:3e:{mac}",
        "fixed_ips": [{"ip_address": address}],
        "subports": [subport],
    }
    found = {
        "a name": node.name,
        "a rare piece of a name": node.name[1:-1],
        "a piece of every name": "-n",
        "a UUID": node.uuid,
        "the start of an id": vif.vif_id[:8],
        "a NIC's MAC": ports[1].address,
        "the end of a MAC": ports[1].address[-8:],
        "Neutron's MAC": vif.details["mac_address"],
        "an IP address": address,
        "a network": network["name"],
        "a VLAN": f"vlan {rack + 2}",
        "a VLAN of every node": "vlan 4000",
        "a subport": subport["id"],
        "a bond": bond.name,
        "a switch port": f"leaf{rack}b Ethernet1/{slot}",
    }
    searches = {name: {"find": words} for name, words in found.items()}
    selectors = {"names": f"r{rack:04}-*", "rack": f"r{rack}", "switch": f"leaf{rack}a"}
    searches |= {f"?{k}=": {k: value} for k, value in {**selectors, "lessee": node.lessee}.items()}
    return bond, vif, searches


def _fill(service, count, wanted):
    """The searches for the nodes with the `wanted` numbers."""
    service.stop()
    chosen = []
    for start in range(0, count, NODES_PER_SEED):
        nodes, ports = site.machines(min(NODES_PER_SEED, count - start), 2)
        wired = [_wire(start + at, n, ports[2 * at : 2 * at + 2]) for at, n in enumerate(nodes)]
        bonds, vifs, searches = zip(*wired, strict=True)
        site.seed(service, nodes, bonds, ports, vifs)
        chosen += (each for number, each in enumerate(searches, start) if number in wanted)
    service.start()
    return chosen


def search(size):
    """A page of 25 results, among 1,000 and among 100,000 nodes with a bond and a trunk each."""
    chance, fleets = random.Random(0), [max(size(fleet), 400) for fleet in FLEETS]
    times = collections.defaultdict(lambda: ([], []))
    with contextlib.ExitStack() as stack:
        services = [stack.enter_context(site.running()) for _ in fleets]
        searches = [
            _fill(service, fleet, set(chance.sample(range(fleet), (1 + TURNS) * EACH_TURN)))
            for service, fleet in zip(services, fleets, strict=True)
        ]
        # The fleets take turns, which spreads any drift of the machine. The first turn warms up.
        for turn in range(1 + TURNS):
            for place, service in enumerate(services):
                for kind in searches[place][0]:
                    asked = (each[kind] for each in searches[place][turn :: 1 + TURNS])
                    paths = [query("/v1/fleet", limit=PAGE, **each) for each in asked]
                    requests = [traffic.request("GET", path) for path in paths]
                    answers = traffic.all_ok(traffic.send(service.url, requests))
                    if not all(json.loads(each.body)["nodes"] for each in answers):
                        raise RuntimeError(f"Nothing was found for one of {paths}")
                    times[kind][place].extend(each.ms for each in answers if turn)
    for kind, samples in times.items():
        few, many = map(statistics.median, samples)
        name = f"{kind} ({few:.1f} and {many:.1f} ms), growth"
        yield figure(name, many / few, at_most=MOST_GROWTH)
