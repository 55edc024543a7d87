"""The cost of a request as the fleet grows."""

import collections
import contextlib
import random
import statistics

from ironic_vif.model.records import new_uuid
from tools.benchmark import site, traffic
from tools.benchmark.figures import figure, memory_mb

FLEETS = (1_000, 10_000, 100_000)
PORTS_EACH = 4
TURNS = 15
EACH_TURN = 20
PAGE = 100
NODES_PER_SEED = 10_000
MOST_GROWTH = 1.5
# The seeded VIFs are not in Neutron. They also have no digest, so the sweep passes them by.


def _fill(service, count):
    """Add nodes with a VIF on their first port. Gives those ports, and the nodes."""
    first_ports, free_nodes = [], []
    # A running service would wait for the seed's write lock, and warn of it.
    service.stop()
    for start in range(0, count, NODES_PER_SEED):
        nodes, ports = site.machines(min(NODES_PER_SEED, count - start), PORTS_EACH)
        firsts = ports[::PORTS_EACH]
        records = [site.held_vif(port, new_uuid()) for port in firsts]
        site.seed(service, nodes, ports, records)
        first_ports += [(p.uuid, p.address, r.vif_id) for p, r in zip(firsts, records, strict=True)]
        free_nodes += [node.uuid for node in nodes]
    service.start()
    return first_ports, free_nodes


def _requests(service, chance, count, first_ports, free_nodes):
    nodes = [free_nodes.pop(chance.randrange(len(free_nodes))) for _ in range(count)]
    anywhere = chance.sample(first_ports, count)
    deep = chance.choices(first_ports[len(first_ports) * 8 // 10 : -PAGE // PORTS_EACH], k=count)
    vifs = site.fresh_vifs(service.lab, count)

    def get(path):
        return traffic.request("GET", path)

    return {
        "attach": list(map(traffic.attach, nodes, vifs)),
        "list": list(map(traffic.list_vifs, chance.sample(free_nodes, count))),
        "port by MAC": [get(f"/v1/ports?address={mac}") for _, mac, _ in anywhere],
        "VIF by id": [get(f"/v1/vifs/{vif}") for _, _, vif in anywhere],
        "deep page": [get(f"/v1/ports/detail?limit={PAGE}&marker={port}") for port, _, _ in deep],
    }


def scale(size):
    """From 1,000 to 100,000 nodes with four ports each."""
    chance = random.Random(0)
    fleets = [max(size(fleet), 400 * step) for step, fleet in enumerate(FLEETS, 1)]
    times = collections.defaultdict(lambda: collections.defaultdict(list))
    with contextlib.ExitStack() as stack:
        services = {fleet: stack.enter_context(site.running()) for fleet in fleets}
        filled = {fleet: _fill(service, fleet) for fleet, service in services.items()}
        # The fleets take turns, which spreads any drift of the machine. The first turn warms up.
        for turn in range(1 + size(TURNS)):
            for fleet, service in services.items():
                for name, requests in _requests(service, chance, EACH_TURN, *filled[fleet]).items():
                    answers = traffic.all_ok(traffic.send(service.url, requests))
                    times[name][fleet] += [each.ms for each in answers if turn]
        for fleet, service in services.items():
            yield figure(f"{fleet:,} nodes: memory, MB", memory_mb(service), at_most=250)
    for name, by_fleet in times.items():
        medians = [statistics.median(by_fleet[fleet]) for fleet in fleets]
        for fleet, median in zip(fleets, medians, strict=True):
            yield figure(f"{fleet:,} nodes: {name}, median ms", median)
        yield figure(f"{name}, growth", max(medians[1:]) / medians[0], at_most=MOST_GROWTH)
