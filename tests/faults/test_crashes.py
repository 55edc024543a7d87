"""The process dies before and after each write to the store or to Neutron, in turn."""

import contextlib
import itertools

import pytest

from tests.faults import hooks
from tests.faults.checker import UNSURE, Beliefs, Checker, by_uuid
from tests.support.http import eventually
from tests.support.lab import link

pytestmark = pytest.mark.slow

OPTIONS = {
    "conductor": {"poll_interval": 0.1, "sweep_interval": 0},
    # A crash loses a reply, and the switch port is then held for this long.
    "neutron": {"switch_timeout": 2, "late_write_timeout": 2},
}
MOVES = [
    *itertools.permutations(["none", "tenant", "provisioning"], 2),
    ("provisioning", "cleaning"),
]
CHANGES = [*itertools.product(["none", "tenant"], ["attach", "detach"]), *MOVES]


def change(lab, judge, beliefs, vif, what):
    """Ask, and tell the checker what the answer was, if one came."""
    reply = None
    with contextlib.suppress(OSError):
        if what in ("attach", "detach"):
            reply = getattr(lab, what)(beliefs.node, vif)
        else:
            reply = lab.api.put(f"/v1/nodes/{beliefs.node}/network", {"target": what})
    assert reply is None or reply.status in (202, 204), reply.text
    if what == "attach":
        judge.attached(beliefs, vif, reply)
    elif what == "detach":
        judge.detached(beliefs, vif, reply)
    else:
        judge.moved(beliefs, what, reply)


@pytest.mark.parametrize(("start", "what"), CHANGES)
def test_it_ends_whole_or_undone(start_service, tmp_path, start, what):
    steps_left = tmp_path / "steps"
    env = hooks.environment("crash_at_a_step", steps_left)
    service = start_service(OPTIONS, env=env, mode="embedded")
    lab, judge, everyone = service.lab, Checker(service.lab), []

    for step in itertools.count():
        node, vif, cable = lab.node(), lab.vif(), link()
        lab.port(node, local_link_connection=cable)
        everyone.append(beliefs := Beliefs(node, [vif], [cable]))
        beliefs.ports = by_uuid(lab.api.get(f"/v1/nodes/{node}/ports/detail"))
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
        if beliefs.vifs[vif] == UNSURE and vif not in lab.vifs(node):
            lab.assert_unbound(vif)

    judge.at_the_end(everyone, service.config["database"]["connection"])
    assert judge.violations == []
    # At the least: around the stored intent, around one write to Neutron, and before the result.
    assert step >= 5
