"""One request at a time against a real Neutron, whose own work is most of the wait."""

import collections
import contextlib

from tests.support.lab import PHYSNET, Lab, fresh_mac, link
from tests.support.peers.ironic import Ironic, adopt
from tests.support.peers.neutron import Neutron
from tests.support.relay import Relay
from tests.support.service import Service
from tools.benchmark import traffic
from tools.benchmark.figures import Spread, comparison, figure

SAMPLES = 40
WARM_UP = 2
# A network's segments are remembered for a while, so its first attach takes one more read.
FIRST = "first attach to a network"


class Bench:
    """Both services have the same two nodes: a ``flat`` one, and a live ``neutron`` one."""

    def __init__(self, neutron, ours, ironic):
        self.neutron, self.ours, self.ironic = neutron, ours, ironic
        self.samples = collections.defaultdict(list)
        self._lab = Lab(None, neutron)
        self._mac, self._link = fresh_mac(), link()
        self._flat = self._live = None
        for service in (ours, ironic):
            lab = Lab(service.api, neutron)
            self._flat = lab.node(network_interface="flat", uuid=self._flat)
            lab.port(self._flat)
            self._live = lab.node(uuid=self._live)
            lab.port(self._live, address=self._mac, local_link_connection=self._link)
            adopt(service.api, self._live)
        self._network = self._lab.network()
        neutron.wait_for_agent(self._live)

    def attach_off_the_wire(self, service):
        network = self._lab.network()
        for name in (FIRST, "attach"):
            with self._vif(network) as vif:
                self._time(service, name, traffic.attach(self._flat, vif))
                self._time(service, "detach off the wire", traffic.detach(self._flat, vif))

    def bind_and_unbind(self, service):
        with self._vif(self._network) as vif:
            self._time(service, "bind", traffic.attach(self._live, vif))
            self._expect(vif, "other")
            self._time(service, "detach", traffic.detach(self._live, vif))
            self._expect(vif, "unbound")

    def bare_write(self):
        """The one request that no bind can do without."""
        binding = {
            "mac_address": self._mac,
            "binding:host_id": self._live,
            "binding:vnic_type": "baremetal",
            "binding:profile": {
                "local_link_information": [self._link],
                "physical_network": PHYSNET,
            },
        }
        with self._vif(self._network) as vif:
            write = traffic.request("PUT", f"/v2.0/ports/{vif}", {"port": binding})
            self._time(self.neutron, "bind", write)
            self._expect(vif, "other")

    def _time(self, server, name, request):
        (answer,) = traffic.all_ok(traffic.send(server.url, [request]))
        self.samples[server, name].append(answer.ms)

    def _expect(self, vif, vif_type):
        port = self._lab.neutron_port(vif)
        has_our_mac = port["mac_address"] == self._mac
        if (port["binding:vif_type"], has_our_mac) != (vif_type, vif_type != "unbound"):
            raise RuntimeError(f"The port should be {vif_type}: {port}")

    @contextlib.contextmanager
    def _vif(self, network):
        vif = self._lab.vif(network_id=network)
        yield vif
        # A port that keeps the NIC's MAC address would block the next one.
        self.neutron.api.delete(f"/v2.0/ports/{vif}").ok()


@contextlib.contextmanager
def prepared():
    with contextlib.ExitStack() as stack:
        relay = stack.enter_context(Relay())
        neutron = stack.enter_context(contextlib.closing(Neutron(relay.url)))
        ours, ironic = (
            stack.enter_context(kind(neutron.client_config())) for kind in (Service, Ironic)
        )
        stack.enter_context(relay.leading_to(ours.url))
        neutron.start()
        bench = Bench(neutron, ours, ironic)
        # The lab's agent reports each second, where a real one does so twice a minute.
        neutron.agent.pause()
        stack.callback(neutron.agent.resume)
        yield bench


def measure(bench, rounds):
    bench.samples.clear()
    # Taking turns spreads any drift of Neutron's speed over all.
    for _ in range(WARM_UP + rounds):
        for service in (bench.ours, bench.ironic):
            bench.attach_off_the_wire(service)
        bench.bind_and_unbind(bench.ours)
        bench.bare_write()
        bench.bind_and_unbind(bench.ironic)

    def times(server, name):
        return bench.samples[server, name][WARM_UP:]

    for name in ("attach", FIRST, "detach off the wire", "bind", "detach"):
        ours, ironic = times(bench.ours, name), times(bench.ironic, name)
        yield comparison(f"{name}, ms", ours, ironic, less_is_better=True)
    bare = times(bench.neutron, "bind")
    yield figure("the bare write of a bind, ms", bare)
    cost = Spread.of(times(bench.ours, "bind")) / Spread.of(bare)
    yield figure("a bind, in bare writes", cost.median)


def real_neutron(size):
    """Attach, bind and detach against Neutron 29, beside Ironic."""
    with prepared() as bench:
        yield from measure(bench, size(SAMPLES))
