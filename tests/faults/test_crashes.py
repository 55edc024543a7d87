"""The process dies before and after each write to the store, Neutron or a switch, in turn."""

import contextlib
import itertools

import pytest

from tests.faults import hooks, switches
from tests.faults.checker import UNSURE, Beliefs, Checker, by_uuid
from tests.support import allocations, networks
from tests.support.http import eventually
from tests.support.lab import fresh_name, link
from tests.support.processes import merge_config
from tests.support.switch_nodes import node_on

pytestmark = pytest.mark.slow

OPTIONS = {
    "conductor": {"poll_interval": 0.1, "sweep_interval": 0},
    # A crash loses a reply, and the switch port is then held for this long.
    "neutron": {"switch_timeout": 2, "late_write_timeout": 2},
    "switch": {"check_interval": 0},
}
MOVES = [
    *itertools.permutations(["none", "tenant", "provisioning"], 2),
    ("provisioning", "cleaning"),
]
CHANGES = [*itertools.product(["none", "tenant"], ["attach", "detach"]), *MOVES]
ON_A_WIRE = [("tenant", "attach"), ("tenant", "detach")]
CASES = [
    *(("neutron", *each) for each in CHANGES),
    *(("untagged", *each) for each in ON_A_WIRE),
    *(("tagged", *each) for each in ON_A_WIRE),
    *(("network", *each) for each in ON_A_WIRE),
    *(("tagged", *each) for each in itertools.permutations(["tenant", "provisioning"])),
]
IN_CI = [("neutron", "none", "attach"), ("untagged", "tenant", "attach")]


@pytest.fixture
def managed():
    with switches.running(1, timeout=2) as running:
        yield running


def new_network(lab):
    """It is refused until the switch has been read."""
    eventually(lambda: lab.api.get("/v1/switches").ok()["switches"][0]["reachable"])
    return networks.create(lab, cidr="10.0.0.0/29").ok()


def enrol(lab, judge, managed, kind):
    """A node and its VIF. A tagged one shares a bond with an untagged VIF, which must stay."""
    interface = "neutron" if kind == "neutron" else "switch"
    node = lab.node(network_interface=interface)
    if kind == "neutron":
        vifs, cables = {lab.vif(): {}}, [link()]
    elif kind == "network":
        network = new_network(lab)
        fields = {"network": network["name"], "vlan": network["vlan"], "tagged": False}
        vifs, cables = {fresh_name("vif"): fields}, [managed.new_link(0)]
    else:
        tags = [False, True] if kind == "tagged" else [False]
        vifs = {fresh_name("vif"): {"vlan": 100 + tag, "tagged": tag} for tag in tags}
        cables = [managed.new_link(0) for _ in tags]
    bond = lab.group(node, mode="802.3ad") if kind == "tagged" else None
    for cable in cables:
        pxe = cable is cables[0]
        lab.port(node, local_link_connection=cable, portgroup_uuid=bond, pxe_enabled=pxe)
    beliefs = Beliefs(node, vifs, cables, interface)
    beliefs.ports = by_uuid(lab.api.get(f"/v1/nodes/{node}/ports/detail"))
    *staying, vif = vifs
    for each in staying:
        change(lab, judge, beliefs, each, "attach")
    return beliefs, vif


def change(lab, judge, beliefs, vif, what):
    """Ask, and tell the checker what the answer was, if one came."""
    reply = None
    with contextlib.suppress(OSError):
        if what == "attach":
            fields = beliefs.fields[vif]
            # The checker knows a network's VLAN, but the request need not.
            fields = {"network": fields["network"]} if "network" in fields else fields
            reply = lab.attach(beliefs.node, vif, **fields)
        elif what == "detach":
            reply = lab.detach(beliefs.node, vif)
        else:
            reply = lab.api.put(f"/v1/nodes/{beliefs.node}/network", {"target": what})
    assert reply is None or reply.status in (202, 204), reply.text
    if what == "attach":
        judge.attached(beliefs, vif, reply)
    elif what == "detach":
        judge.detached(beliefs, vif, reply)
    else:
        judge.moved(beliefs, what, reply)


@pytest.mark.parametrize(
    ("kind", "start", "what"),
    [pytest.param(*each, marks=() if each in IN_CI else pytest.mark.longest) for each in CASES],
)
def test_it_ends_whole_or_undone(start_service, tmp_path, managed, kind, start, what):
    steps_left = tmp_path / "steps"
    env = hooks.environment("crash_at_a_step", steps_left)
    config = merge_config(managed.config if kind != "neutron" else {}, OPTIONS)
    service = start_service(config, env=managed.env | env, mode="embedded")
    lab, judge, everyone = service.lab, Checker(service.lab, switches=managed), []

    for step in itertools.count():
        beliefs, vif = enrol(lab, judge, managed, kind)
        node = beliefs.node
        everyone.append(beliefs)
        for before in [start] if what == "attach" else ["attach", start]:
            change(lab, judge, beliefs, vif, before)
        lab.node_network(node, wait="ready")

        steps_left.write_text(str(step))
        change(lab, judge, beliefs, vif, what)
        with contextlib.suppress(OSError):
            lab.node_network(node, wait="ready")
        if steps_left.exists():
            steps_left.unlink()
            break
        eventually(lambda: not service.processes[0].running)
        service.start()

        network = lab.node_network(node, wait="ready")
        assert network["state"] == "ready", (step, network)
        judge.saw_network(beliefs, network)
        if beliefs.in_neutron and beliefs.vifs[vif] == UNSURE and vif not in lab.vifs(node):
            lab.assert_unbound(vif)

    judge.at_the_end(everyone, service.config["database"]["connection"])
    assert judge.violations + allocations.flaws_of(service) == []
    # At the least: around the stored intent, around one write outside, and before the result.
    assert step >= 5


@pytest.mark.longest
@pytest.mark.parametrize(("method", "least_steps"), [("POST", 2), ("PATCH", 5), ("DELETE", 2)])
def test_a_change_of_a_network_ends_whole_or_undone(
    start_service, tmp_path, managed, method, least_steps
):
    steps_left = tmp_path / "steps"
    env = managed.env | hooks.environment("crash_at_a_step", steps_left)
    service = start_service(merge_config(managed.config, OPTIONS), env=env, mode="embedded")
    lab, [switch], outcomes = service.lab, managed.members, []

    for step in itertools.count():
        network, name = new_network(lab), fresh_name("net")
        node = node_on(lab, switch, port := switch.add_port())
        vif = networks.join(lab, node, network)
        if method == "DELETE":
            lab.detach(node, vif["id"]).ok()
        lab.node_network(node, wait="ready")
        path = "/v1/networks" if method == "POST" else networks.path(network)
        body = None if method == "DELETE" else {"name": name, "mtu": 9000}

        steps_left.write_text(str(step))
        reply = None
        with contextlib.suppress(OSError):
            reply = lab.api.request(method, path, body)
            lab.node_network(node, wait="ready")
        if has_survived := steps_left.exists():
            steps_left.unlink()
        else:
            eventually(lambda: not service.processes[0].running)
            service.start()

        assert lab.node_network(node, wait="ready")["state"] == "ready"
        if method == "DELETE":
            is_done = lab.api.get(path).status == 404
        else:
            is_done = lab.api.get(f"/v1/networks/{name}").status == 200
            now = lab.api.get(f"/v1/nodes/{node}/vifs/{vif['id']}").ok()
            assert (now["fixed_ips"], switch.vlans(port)[0]) == (vif["fixed_ips"], network["vlan"])
            follows = now["network"]["name"] == name, switch.mtus.get(port) == 9000
            assert follows == (is_done and method == "PATCH",) * 2, step
        assert reply is None or (reply.status < 300 and is_done), reply.text
        assert allocations.flaws_of(service) == []
        outcomes.append(is_done)
        if has_survived:
            break

    assert (outcomes[0], outcomes[-1]) == (False, True)
    assert step >= least_steps
