"""`ironic-vif apply`: beside one node after another, and as the nodes grow in number."""

import contextlib
import json
import os
import time

from tests.support.cli import Cli
from tests.support.lab import Lab
from tests.support.peers.generic_switch import GenericSwitchNeutron
from tests.support.relay import Relay
from tests.support.service import Service
from tools.benchmark import site
from tools.benchmark.figures import figure

RACK = 20
BIND_SECONDS = 2
FLEETS = (100, 1_000)
VIFS = [{"network": "blue"}, {"network": "storage", "tagged": True}]


def make_networks(lab):
    for number, vif in enumerate(VIFS, 1):
        network = lab.network(name=vif["network"], **{"provider:segmentation_id": 400 + number})
        lab.subnet(network, f"10.{number}.0.0/16")


def _seconds_to_apply(service, neutron, rack, count, *flags):
    cli = Cli(service.url, OS_NETWORK_ENDPOINT_OVERRIDE=neutron.url)
    file = json.dumps({"groups": [{"rack": rack, "target": "tenant", "vifs": VIFS}]})
    began = time.perf_counter()
    cli.ok("apply", "-", *flags, input=file)
    seconds = time.perf_counter() - began
    vifs = cli.rows("list", "--rack", rack)
    if [(vif["state"], vif["networks"]) for vif in vifs] != [
        ("active", ["blue", "storage"])
    ] * count:
        raise RuntimeError(f"Not all are ready: {vifs}")
    return seconds


def apply_rack(size):
    """A native and a tagged network for 20 nodes, on Neutron 29 with switches that take 2 s."""
    with contextlib.ExitStack() as stack:
        relay = stack.enter_context(Relay())
        neutron = stack.enter_context(contextlib.closing(GenericSwitchNeutron(relay.url)))
        # One for each core, as is Neutron's default. Its own work is the limit here.
        neutron.api_workers = os.cpu_count()
        service = stack.enter_context(Service(neutron.client_config()))
        stack.enter_context(relay.leading_to(service.url))
        lab = Lab(service.api, neutron.start())
        make_networks(lab)

        def seconds(rack, count, *flags):
            for _ in range(count):
                lab.port(lab.node(extra={"rack": rack}))
            return _seconds_to_apply(service, neutron, rack, count, *flags)

        # Enough to reach every worker.
        seconds("warm-up", 3 * neutron.api_workers)
        with neutron.switch_that(takes=BIND_SECONDS):
            together = seconds("together", size(RACK))
            yield figure("all at once, s", together)
            in_turn = seconds("in-turn", size(RACK), "--parallel", "1")
            yield figure("one node after another, s", in_turn)
        yield figure("times as fast", in_turn / together)


def apply_scale(size):
    """The same file for 100 and for 1,000 nodes, on the fake Neutron."""
    seconds = []
    for count in map(size, FLEETS):
        with site.running() as service:
            service.neutron.configure(notify=service.url)
            make_networks(service.lab)
            site.seed(service, *site.machines(count, extra={"rack": "r1"}))
            seconds.append(_seconds_to_apply(service, service.neutron, "r1", count))
        yield figure(f"{count:,} nodes, s", seconds[-1])
    yield figure("growth", seconds[1] / seconds[0], at_most=12)
