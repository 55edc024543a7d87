"""One attach at a time against a real Neutron, whose own work is most of the wait."""

import collections
import contextlib

from tests.support.lab import Lab
from tests.support.peers.ironic import Ironic
from tests.support.peers.neutron import Neutron
from tests.support.relay import Relay
from tests.support.service import Service
from tools.benchmark import traffic
from tools.benchmark.figures import comparison

SAMPLES = 40
WARM_UP = 2
# A network's segments are remembered for a while, so its first attach takes one more read.
FIRST = "first attach to a network"


def _time_one(service, node, network, samples, kind):
    vif = service.lab.vif(network_id=network)
    for name, build in ((kind, traffic.attach), ("detach", traffic.detach)):
        (answer,) = traffic.all_ok(traffic.send(service.url, [build(node, vif)]))
        samples[name].append(answer.ms)
    # Ironic leaves the NIC's MAC address on the port, where it would block the next one.
    service.lab.neutron.api.delete(f"/v2.0/ports/{vif}").ok()


def real_neutron(size):
    """Attach and detach against Neutron 29, beside Ironic."""
    with contextlib.ExitStack() as stack:
        relay = stack.enter_context(Relay())
        neutron = stack.enter_context(contextlib.closing(Neutron(relay.url)))
        services = [
            stack.enter_context(kind(neutron.client_config())) for kind in (Service, Ironic)
        ]
        stack.enter_context(relay.leading_to(services[0].url))
        neutron.start()
        nodes = {}
        for service in services:
            service.lab = Lab(service.api, neutron)
            nodes[service] = service.lab.node(network_interface="flat")
            service.lab.port(nodes[service])
        samples = {service: collections.defaultdict(list) for service in services}
        # Taking turns spreads any drift of Neutron's speed over both.
        for _ in range(WARM_UP + size(SAMPLES)):
            for service in services:
                network = service.lab.network()
                for kind in (FIRST, "attach"):
                    _time_one(service, nodes[service], network, samples[service], kind)
    for name, times in (("attach", 2), (FIRST, None), ("detach", None)):
        ours, ironic = (samples[service][name][WARM_UP:] for service in services)
        yield comparison(f"{name}, ms", ours, ironic, times=times, less_is_better=True)
