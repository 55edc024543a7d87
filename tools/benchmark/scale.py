"""The cost of a request as the fleet grows."""

import collections
import random
import statistics

from ironic_vif.model.records import new_uuid
from tools.benchmark import site, traffic
from tools.benchmark.figures import figure, memory_mb

FLEETS = (1_000, 10_000, 100_000)
PORTS_EACH = 4
SAMPLES = 150
PAGE = 100
NODES_PER_SEED = 10_000
MOST_GROWTH = 1.5
# The seeded VIFs are not in Neutron. They also have no digest, so the sweep passes them by.


def _grow(service, count, first_ports, free_nodes):
    """Add nodes with a VIF on their first port."""
    for start in range(0, count, NODES_PER_SEED):
        nodes, ports = site.machines(min(NODES_PER_SEED, count - start), PORTS_EACH)
        firsts = ports[::PORTS_EACH]
        records = [site.held_vif(port, new_uuid()) for port in firsts]
        site.seed(service, nodes, ports, records)
        first_ports += [(p.uuid, p.address, r.vif_id) for p, r in zip(firsts, records, strict=True)]
        free_nodes += [node.uuid for node in nodes]


def _requests(service, chance, count, first_ports, free_nodes):
    chance.shuffle(free_nodes)
    nodes = [free_nodes.pop() for _ in range(count)]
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
    fleets = [max(size(fleet), 200 * step) for step, fleet in enumerate(FLEETS, 1)]
    medians = collections.defaultdict(list)
    first_ports, free_nodes = [], []
    with site.running() as service:
        for fleet in fleets:
            # A running service would wait for the seed's write lock, and warn of it.
            service.stop()
            _grow(service, fleet - len(first_ports), first_ports, free_nodes)
            service.start()
            for count in (size(SAMPLES // 5), size(SAMPLES)):
                work = _requests(service, chance, count, first_ports, free_nodes)
                times = {
                    name: [each.ms for each in traffic.all_ok(traffic.send(service.url, requests))]
                    for name, requests in work.items()
                }
            for name, samples in times.items():
                medians[name].append(statistics.median(samples))
                yield figure(f"{fleet:,} nodes: {name}, median ms", medians[name][-1])
            yield figure(f"{fleet:,} nodes: memory, MB", memory_mb(service), at_most=250)
    for name, (first, *later) in medians.items():
        yield figure(f"{name}, growth", max(later) / first, at_most=MOST_GROWTH)
