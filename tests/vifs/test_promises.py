"""Random work and random faults; the seven promises must hold throughout."""

import os
import uuid

import hypothesis
import pytest
from hypothesis import stateful
from hypothesis import strategies as st

from tests.support.fake_neutron import SERVICE_NETWORK_IDS
from tests.support.http import eventually
from tests.support.lab import fresh_mac, fresh_name, link
from tests.support.vifs import ASYNC, event, patch, post_events, refusal

EXAMPLES = int(os.environ.get("IRONIC_VIF_TEST_PROMISE_RUNS", "6"))
OPTIONS = {
    "conductor": {"poll_interval": 0.1, "sweep_interval": 0.2},
    "neutron": {"timeout": 0.5},
}
TARGETS = ["none", "tenant", "tenant", "provisioning", "cleaning"]
FAULTS = [
    {"status": 500},
    {"status": 503, "apply": True},
    {"drop": True},
    {"drop": True, "apply": True},
]
node_indexes, vif_indexes = st.integers(0, 1), st.integers(0, 2)


def is_bound(port):
    return port["binding:vif_type"] not in ("unbound", "binding_failed")


class Fleet(stateful.RuleBasedStateMachine):
    """Two nodes, each with a NIC and a bond, and three VIFs for them to share."""

    def __init__(self, service):
        super().__init__()
        self.service, self.lab = service, service.lab
        self.api, self.neutron = service.api, service.neutron
        self.neutron.reset(notify=service.url)
        self.nodes, self.ports, self.cables = [], [], []
        for _ in range(2):
            node, cable = self.lab.node(), fresh_name("eth")
            self.ports.append(self.lab.port(node, local_link_connection=link(port_id=cable)))
            self.lab.group(node, members=1)
            self.nodes.append(node)
            self.cables.append(cable)
        self.vifs = [self.lab.vif() for _ in range(3)]
        # What the answers so far entitle a client to believe.
        self.attached, self.unsure = {}, set()
        self.targets = dict.fromkeys(self.nodes, "none")
        self.late = []
        self.restarted = self.neutron_failed = self.switch_refused = False
        # For each node, the VIFs of which it may have a record.
        self.offered = {node: set() for node in self.nodes}

    def possible_errors(self, node, vif):
        """An attach may fail only for a cause that this run has given it."""
        elsewhere = any(vif in vifs for other, vifs in self.offered.items() if other != node)
        causes = {
            (400, "vif_held_elsewhere"): elsewhere,
            (400, "no_usable_nic"): len(self.offered[node] - {vif}) >= 2,
            (502, "binding_failed"): self.switch_refused,
            (503, "neutron_unavailable"): self.neutron_failed,
            (503, "detach_pending"): self.neutron_failed,
            (504, "binding_timed_out"): self.neutron_failed,
        }
        return [error for error, caused in causes.items() if caused]

    @stateful.rule(n=node_indexes, v=vif_indexes, wait=st.booleans())
    def attach(self, n, v, wait):
        node, vif = self.nodes[n], self.vifs[v]
        reply = self.lab.attach(node, vif, None if wait else ASYNC)
        self.offered[node].add(vif)
        if reply.status == 409:
            assert vif in self.unsure or self.attached.get(vif) == node
        if reply.status in (204, 409):
            assert vif in self.lab.vifs(node)
            self.attached[vif] = node
            self.unsure.discard(vif)
        elif reply.status == 202:
            self.unsure.add(vif)
        else:
            assert refusal(reply) in self.possible_errors(node, vif), reply.text
            if vif not in self.unsure and self.attached.get(vif) != node:
                assert vif not in self.lab.vifs(node)

    @stateful.rule(n=node_indexes, v=vif_indexes)
    def detach(self, n, v):
        node, vif = self.nodes[n], self.vifs[v]
        reply = self.lab.detach(node, vif)
        if reply.status == 503:
            self.attached.pop(vif, None)
            self.unsure.add(vif)
            return
        assert reply.status in (204, 400), reply.text
        assert vif not in self.lab.vifs(node)
        if reply.status == 204:
            self.lab.assert_unbound(vif)
            self.attached.pop(vif, None)
            self.unsure.discard(vif)

    @stateful.rule(n=node_indexes, to=st.sampled_from(TARGETS))
    def move(self, n, to):
        self.lab.set_target(self.nodes[n], to, wait=False)
        self.targets[self.nodes[n]] = to

    @stateful.rule(n=node_indexes)
    def change_mac(self, n):
        reply = patch(self.api, f"/v1/ports/{self.ports[n]}", address=fresh_mac())
        assert reply.status in (200, 503), reply.text

    @stateful.rule(v=vif_indexes)
    def delete_in_neutron(self, v):
        self.neutron.api.delete(f"/v2.0/ports/{self.vifs[v]}").ok()
        self.attached.pop(self.vifs[v], None)
        self.unsure.add(self.vifs[v])
        self.vifs[v] = self.lab.vif()

    @stateful.rule(
        method=st.sampled_from(["GET", "PUT", "PUT", "POST", "DELETE"]),
        fault=st.sampled_from(FAULTS),
        times=st.integers(1, 3),
    )
    def break_neutron(self, method, fault, times):
        self.neutron_failed = True
        self.neutron.fail(method, "/ports", times=times, **fault)

    @stateful.rule()
    def delay_a_put(self):
        self.neutron_failed = True
        self.late.append(self.neutron.hold("PUT"))

    @stateful.precondition(lambda self: self.late)
    @stateful.rule()
    def land_late_puts(self):
        self.neutron.clear_faults()
        while self.late:
            self.late.pop().release()

    @stateful.rule(events=st.booleans(), delay=st.sampled_from([0, 0.1]), refuse=st.booleans())
    def change_the_weather(self, events, delay, refuse):
        self.switch_refused |= refuse
        refused = self.cables[:1] if refuse else []
        self.neutron.configure(events=events, bind_delay=delay, refused_ports=refused)

    @stateful.rule(v=vif_indexes, name=st.sampled_from(["bind_port", "unbind_port", "delete_port"]))
    def send_false_events(self, v, name):
        post_events(self.api, *[event(self.vifs[v], name)] * 2, event(str(uuid.uuid4())))

    @stateful.precondition(lambda self: not self.restarted)
    @stateful.rule()
    def crash(self):
        self.restarted = True
        self.service.kill()
        self.service.start()

    @stateful.invariant()
    def answers_stay_true(self):
        listed = {vif: node for node in self.nodes for vif in self.lab.vifs(node)}
        assert {vif: n for vif, n in listed.items() if vif not in self.unsure} == {
            vif: n for vif, n in self.attached.items() if vif not in self.unsure
        }

    @stateful.invariant()
    def a_bound_port_is_never_forgotten(self):
        for vif in self.vifs:
            # In this order: without a record, nothing may bind the port any more.
            if self.lab.vif_state(vif) is None:
                self.lab.assert_unbound(vif)

    @stateful.invariant()
    def never_on_two_networks(self):
        assert self.neutron.violations() == []

    @stateful.invariant()
    def ready_means_ready(self):
        for node in self.nodes:
            network = self.lab.node_network(node)
            if network["state"] == "ready":
                self.check_ready(node, network)

    def check_ready(self, node, network):
        wired = network["vifs"] if network["target"] == "tenant" else network["service_ports"]
        assert wired or network["target"] in ("none", "tenant")
        bound = {p["id"]: p for p in self.lab.neutron_ports(node) if is_bound(p)}
        expected = {item["id"]: item for item in wired if self.lab.neutron_port(item["id"])}
        assert bound.keys() == expected.keys()
        assert len({item["address"] for item in wired}) == len(wired)
        for vif, port in bound.items():
            assert (port["status"], port["mac_address"]) == ("ACTIVE", expected[vif]["address"])
            if network["target"] != "tenant":
                assert port["network_id"] == SERVICE_NETWORK_IDS[network["target"]]

    def teardown(self):
        """Once the faults end, everything settles, and can be taken down without a trace."""
        self.land_late_puts()
        self.neutron.configure(events=True, bind_delay=0, refused_ports=[])
        for node in self.nodes:
            assert self.lab.node_network(node, wait="ready")["state"] != "changing"
            self.check_ready(node, self.lab.set_target(node, self.targets[node]))
            self.lab.set_target(node, "none")
            for vif in self.lab.vifs(node):
                assert self.lab.detach(node, vif).status == 204 or vif not in self.vifs
            eventually(lambda node=node: self.lab.neutron_ports(device_id=node) == [])
        for vif in self.vifs:
            self.lab.assert_unbound(vif)
            assert self.lab.neutron_port(vif)["mac_address"].startswith("fa:16:")
        self.never_on_two_networks()


@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_the_promises_hold(start_service):
    service = start_service(OPTIONS)
    settings = hypothesis.settings(
        max_examples=EXAMPLES, stateful_step_count=40, phases=[hypothesis.Phase.generate]
    )
    stateful.run_state_machine_as_test(lambda: Fleet(service), settings=settings)
