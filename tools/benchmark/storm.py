"""A boot storm: hundreds of attaches at once, on slow switches."""

import collections
import heapq
import random

from ironic_vif.conf import CONF
from ironic_vif.model.states import Target
from tools.benchmark import site, traffic
from tools.benchmark.figures import cpu_seconds, figure

ATTACHES = 500
LONGEST_BIND = 60
ALLOWANCE = 1.1


def _ideal_seconds(binds, slots):
    """How long one switch needs if each bind begins, in this order, the moment a slot is free."""
    ends = [0.0] * slots
    for seconds in binds:
        heapq.heappush(ends, heapq.heappop(ends) + seconds)
    return max(ends)


def _storm(size, slots):
    chance = random.Random(0)
    nodes, ports = site.machines(size(ATTACHES), network_target=Target.TENANT)
    binds = {port.node_uuid: chance.uniform(1, max(size(LONGEST_BIND), 2)) for port in ports}
    for port in ports:
        port.local_link_connection["port_id"] = f"late:{binds[port.node_uuid]:.3f}"
    with site.running(config={"conductor": {"max_binds_per_switch": slots}}) as service:
        site.seed(service, nodes, ports)
        vifs = site.fresh_vifs(service.lab, len(nodes))
        service.neutron.configure(notify=service.url)
        cpu = cpu_seconds(service)
        answers = traffic.send(service.url, list(map(traffic.attach, binds, vifs)), len(nodes))
        cpu = cpu_seconds(service) - cpu
        active = len(service.lab.neutron_ports(status="ACTIVE"))
        peak = max(service.neutron.peaks().values())
    by_switch = collections.defaultdict(list)
    for port in ports:
        by_switch[port.local_link_connection["switch_id"]].append(binds[port.node_uuid])
    ideal = max(_ideal_seconds(each, slots) for each in by_switch.values())
    took, what = traffic.seconds(answers), f"{slots} binds a switch"
    for answer in [answer for answer in answers if not answer.ok][:1]:
        print(f"  {what}: the first error: {answer.status} {answer.body.decode()}")
    return [
        figure(f"{what}: errors", sum(not answer.ok for answer in answers), at_most=0),
        figure(f"{what}: ports ACTIVE", active, at_least=len(nodes)),
        figure(f"{what}: most binds in flight on a switch", peak, at_most=slots),
        figure(f"{what}: s that the switches need", ideal),
        figure(f"{what}: s taken", took, at_most=ALLOWANCE * ideal),
        figure(f"{what}: s of CPU", cpu),
    ]


def storm(size):
    """500 attaches at once, binds of 1 to 60 s, 60 nodes a switch."""
    yield from _storm(size, CONF.conductor.max_binds_per_switch)
    # With no queue at the switches to hide it, this shows the time that taking the requests needs.
    yield from _storm(size, site.NODES_PER_SWITCH)
