"""The same requests to both services in turn: rates, CPU, counts, start-up and memory."""

import collections
import contextlib
import time

from tests.cost import counting
from tests.support.lab import fresh_mac
from tests.support.peers.ironic import Ironic
from tests.support.service import Service
from tools.benchmark import site, traffic
from tools.benchmark.figures import comparison, cpu_seconds, figure, memory_mb

CLIENTS = 16
CROWD = 64
REPEATS = 5
STARTS = 15
# What a service still loads after its first answer must not slow the other's start.
REST_SECONDS = 1
OPERATIONS = {"attach": traffic.attach, "list": traffic.list_vifs, "detach": traffic.detach}
# Ironic gets fewer nodes, so that a repeat takes seconds on both.
NODES = {Service: 400, Ironic: 32}
LISTS_PER_NODE = {Service: 4, Ironic: 2}
# The least ratios to Ironic, embedded.
FLOORS = {"attach": 12, "list": 12, "detach": 6}


def enrol(lab, count):
    nodes = [lab.node(network_interface="flat") for _ in range(count)]
    for node in nodes:
        link = {"switch_id": fresh_mac(), "port_id": "eth0"}
        lab.port(node, physical_network=None, local_link_connection=link)
    return nodes


def _pairs(service, nodes):
    return list(zip(nodes, site.fresh_vifs(service.lab, len(nodes)), strict=True))


def _cycle(service, nodes, clients, samples):
    """Attach, list and detach a new VIF on every node."""
    pairs = _pairs(service, nodes)
    for name, build in OPERATIONS.items():
        requests = [build(*pair) for pair in pairs]
        requests *= LISTS_PER_NODE[type(service)] if name == "list" else 1
        cpu = cpu_seconds(service)
        answers = traffic.send(service.url, requests, clients)
        done = sum(answer.ok for answer in answers)
        samples[name, "cpu"].append(1000 * (cpu_seconds(service) - cpu) / done)
        samples[name, "rate"].append(done / traffic.seconds(answers))
        samples["failed"].append(len(answers) - done)
        if name == "list":
            _check_lists(service, pairs, answers)


def _check_lists(service, pairs, answers):
    listed = sum(vif.encode() in each.body for (_, vif), each in zip(pairs, answers, strict=False))
    if type(service) is Service and listed != len(pairs):
        raise RuntimeError(f"Only {listed} of {len(pairs)} attached VIFs are listed")


def _start_up(service, samples):
    service.kill()
    began = time.perf_counter()
    service.start(wait=False)
    while not traffic.send(service.url, [traffic.request("GET", "/v1/nodes")])[0].ok:
        if not all(process.running for process in service.processes):
            raise RuntimeError(service.log()[-4000:])
        time.sleep(0.01)
    samples["start"].append(time.perf_counter() - began)
    service.wait_until_ready()
    time.sleep(REST_SECONDS)


def _count(service, node, samples):
    service.kill()
    service.config["DEFAULT"].update(counting.LOG_STATEMENTS)
    service.start()
    # The first round also pays for discovery and for new connections.
    for _ in range(2):
        # On a new network, as Ironic leaves the NIC's MAC address on the port.
        lab, (vif,) = service.lab, site.fresh_vifs(service.lab, 1)
        samples["attach", "count"] = counting.cost(service, lab.attach, node, vif)
        samples["list", "count"] = counting.cost(service, lab.api.get, f"/v1/nodes/{node}/vifs")
        samples["detach", "count"] = counting.cost(service, lab.detach, node, vif)


def _warm_up(service, samples, size):
    unused = collections.defaultdict(list)
    nodes = enrol(service.lab, max(size(NODES[type(service)]), CLIENTS))
    _cycle(service, nodes[:2], 1, unused)
    samples["memory"].append(memory_mb(service))
    _cycle(service, nodes[: len(nodes) // 4], CLIENTS, unused)
    return nodes


def _crowd(service, nodes, samples):
    crowd = [traffic.attach(*pair) for pair in _pairs(service, nodes)]
    crowd += map(traffic.list_vifs, nodes)
    answers = traffic.send(service.url, crowd, CROWD)
    samples["crowd"] = 100 * sum(not answer.ok for answer in answers) / len(answers)


def _measure(deployment, size):
    """Our samples and Ironic's. Taking turns spreads any drift of the machine over both."""
    with contextlib.ExitStack() as stack:
        services = [
            stack.enter_context(site.running(kind, **site.DEPLOYMENTS[deployment]))
            for kind in (Service, Ironic)
        ]
        samples = {service: collections.defaultdict(list) for service in services}
        if deployment == "embedded":
            for service in services * size(STARTS):
                _start_up(service, samples[service])
        nodes = {service: _warm_up(service, samples[service], size) for service in services}
        for service in services * size(REPEATS):
            _cycle(service, nodes[service], CLIENTS, samples[service])
        if deployment == "embedded":
            for service in services:
                spare, *more = enrol(service.lab, 1 + max(CROWD - len(nodes[service]), 0))
                _crowd(service, nodes[service] + more, samples[service])
                _count(service, spare, samples[service])
    return samples.values()


def _compare(deployment, size):
    ours, ironic = _measure(deployment, size)

    def both(*key):
        key = key if len(key) > 1 else key[0]
        return ours[key], ironic[key]

    for name in OPERATIONS:
        times = FLOORS[name] if deployment == "embedded" else None
        yield comparison(f"{name}, requests a second", *both(name, "rate"), times=times)
    for name in OPERATIONS:
        yield comparison(f"{name}, ms of CPU", *both(name, "cpu"), less_is_better=True)
    yield figure("failed requests", *map(sum, both("failed")), at_most=0)
    if deployment == "split":
        yield figure("idle memory, MB", *both("memory"))
        return
    for name in OPERATIONS:
        costs = both(name, "count")
        yield figure(f"{name}, SQL statements", *(cost.statements for cost in costs))
        yield figure(f"{name}, Neutron calls", *(cost.neutron_calls for cost in costs))
    yield comparison("start to first answer, s", *both("start"), less_is_better=True)
    yield figure("idle memory, MB", *both("memory"), at_most=130)
    yield figure(f"{CROWD} clients, % of requests failed", *both("crowd"), at_most=0)


def embedded(size):
    """One process on SQLite, beside Ironic."""
    return _compare("embedded", size)


def split(size):
    """API and conductor apart, on MariaDB and RabbitMQ, beside Ironic."""
    return _compare("split", size)
