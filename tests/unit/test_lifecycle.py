"""The state machine, row by row, on a clock that the test moves."""

import hypothesis
import pytest
from hypothesis import strategies as st

from ironic_vif.model import errors, lifecycle, plan
from ironic_vif.model.lifecycle import TRANSITIONS, Trigger
from ironic_vif.model.plan import Plan
from ironic_vif.model.records import Attachment, Bond, Wiring
from ironic_vif.model.states import DETACHED, Goal, Target, VifState
from tests.unit import tables

ALLOWED = 100
HELD = Wiring("52:54:00:00:00:01")
OLD = Wiring(HELD.mac, links=[{"switch_info": "leaf1", "port_id": "eth1"}])
NEW = Wiring(HELD.mac, links=[{"switch_info": "leaf1", "port_id": "eth2"}])
REFUSAL = errors.BindingFailed("The switch refused.")


class Life:
    """One attachment and a clock. Each method is one thing that may happen to it."""

    def __init__(self, **fields):
        self.now = 1000.0
        self.vif = Attachment(vif_id="blue", port_uuid="port", **fields)
        lifecycle.raise_generation(self.vif, self.now)

    def later(self, seconds=1):
        self.now += seconds
        return self

    def goal(self, goal, wanted=None):
        wanted = wanted or (OLD if goal == Goal.WIRED else HELD)
        lifecycle.set_goal(self.vif, goal, wanted, self.now, ALLOWED, None)
        return self

    def accept(self):
        lifecycle.accept(self.vif, self.now)
        return self

    def bind(self):
        lifecycle.bind(self.vif, self.now)
        return self

    def up(self):
        lifecycle.up(self.vif, self.now)
        return self

    def unbind(self):
        self.vif.wired = True
        return self.goal(Goal.HELD)

    def off(self):
        lifecycle.off(self.vif, self.now)
        return self

    def fail(self):
        if self.vif.pending_attach:
            lifecycle.fail_attach(self.vif, REFUSAL, self.now, ALLOWED)
        else:
            lifecycle.fail_bind(self.vif, REFUSAL, self.now, moving=False)
        return self

    def detach(self):
        lifecycle.detach(self.vif, self.now, ALLOWED, None)
        return self

    def vanish(self):
        lifecycle.vanish(self.vif, self.now)
        return self


def attaching():
    return Life().goal(Goal.HELD)


def binding():
    return attaching().goal(Goal.WIRED).bind()


def active():
    return binding().later().up().accept()


ROWS = [
    pytest.param(row, source, pending, id=f"{source} {row.trigger} {'pending' * pending}".strip())
    for row in TRANSITIONS
    for source in row.sources
    for pending in (False, True)
    if row.pending in (None, pending)
    # Only a pending attach is accepted, and one that is leaving is not pending.
    if pending or row.trigger != Trigger.ACCEPT
    if not (pending and source == VifState.DETACHING)
]


@pytest.mark.parametrize(("row", "source", "pending"), ROWS)
def test_each_row_of_the_table(row, source, pending):
    goal = Goal.RELEASED if source == VifState.DETACHING else Goal.WIRED
    life = Life(state=source, accepted=not pending, goal=goal, applied=OLD).later(5)
    before = life.vif.generation

    getattr(life, row.trigger)()

    assert life.vif.state == row.to
    assert (life.vif.generation > before) == (row.to in ("binding", "unbinding", "detaching"))


def test_the_manual_draws_the_same_table():
    pending = {"pending attach": True, "otherwise": False}
    drawn = [
        (sources, trigger, to, pending.get(remark))
        for sources, trigger, to, remark in tables.drawn("transitions", VifState)
    ]

    assert drawn == [(set(row.sources), *row[1:]) for row in TRANSITIONS]


def test_nothing_else_assigns_a_state():
    assert tables.writers_of("state", "goal", "accepted", "deadline", "wired") == {"lifecycle.py"}


def test_an_attach_off_the_tenant_network_ends_when_the_nic_is_held():
    life, off_network = attaching(), Plan(Target.NONE)
    assert (life.vif.state, plan.may_accept(off_network, life.vif)) == ("attaching", False)

    life.later().off()

    assert plan.may_accept(off_network, life.vif)
    assert not plan.may_accept(Plan(Target.TENANT), life.vif)
    assert (life.accept().vif.state, lifecycle.due_at(life.vif)) == ("attached", None)


def test_an_attach_on_the_tenant_network_ends_when_it_is_up():
    life, tenant = binding(), Plan(Target.TENANT)
    assert (life.vif.links, plan.may_accept(tenant, life.vif)) == (OLD.links, False)

    life.later().up()

    assert (life.vif.state, plan.may_accept(tenant, life.vif)) == ("active", True)


def test_a_pending_attach_with_no_work_under_way_is_due_at_its_deadline():
    life = attaching().off()
    assert (life.vif.settled, lifecycle.due_at(life.vif)) == (True, 1000 + ALLOWED)
    assert not lifecycle.overdue(life.vif, life.later(ALLOWED - 1).now)
    assert lifecycle.overdue(life.vif, life.later().now)


def test_a_wait_ends_at_the_deadline():
    life = binding().later(ALLOWED - 2)
    lifecycle.wait(life.vif, life.now, 5)
    assert lifecycle.due_at(life.vif) == 1000 + ALLOWED


def test_more_time_for_an_attach_must_be_stored_before_its_old_deadline():
    life = binding()
    stored = life.vif.deadline
    assert lifecycle.store_by(life.vif, stored) is None

    life.later(ALLOWED - 1).goal(Goal.HELD)

    assert (life.vif.deadline, lifecycle.store_by(life.vif, stored)) == (life.now + ALLOWED, stored)


def test_an_overdue_attach_gets_no_more_time():
    assert binding().later(ALLOWED).goal(Goal.HELD).vif.deadline == 1000 + ALLOWED


def test_success_must_be_stored_by_the_deadline_but_failure_at_any_time():
    stored = binding().vif.deadline
    assert lifecycle.store_by(active().vif, stored) == stored
    assert lifecycle.store_by(binding().later(ALLOWED).fail().vif, stored) is None


def test_other_wiring_is_unbound_before_the_wanted_one_is_bound():
    life = active().later()
    assert not plan.needs_work(life.vif, Goal.WIRED, OLD)
    assert plan.needs_work(life.vif, Goal.WIRED, NEW)

    life.goal(Goal.WIRED, NEW)
    assert (life.vif.goal, life.vif.state, life.vif.links) == ("held", "unbinding", OLD.links)
    assert not plan.needs_work(life.vif, Goal.WIRED, NEW)

    life.later().off()
    assert (life.vif.links, plan.needs_work(life.vif, Goal.WIRED, NEW)) == ([], True)
    assert (life.goal(Goal.WIRED, NEW).bind().vif.state, life.vif.links) == ("binding", NEW.links)


@pytest.mark.parametrize(
    ("change", "rewires"), [({"name": "b"}, False), ({"mode": "802.3ad"}, True)]
)
def test_of_a_bond_only_the_name_is_no_wiring(change, rewires):
    bond = {"uuid": "u", "name": "a", "mode": "active-backup", "properties": {}}
    life = attaching().goal(Goal.WIRED, Wiring(bond=Bond(**bond))).up()
    assert plan.needs_work(life.vif, Goal.WIRED, Wiring(bond=Bond(**bond | change))) == rewires


def test_a_vif_in_error_awaits_a_request_and_recovers_only_on_todays_wiring():
    life = active().later()
    lifecycle.drift(life.vif, life.now, "It is DOWN.", wired=True)
    assert not plan.needs_work(life.vif, Goal.WIRED, NEW)

    lifecycle.recover(life.vif, NEW, life.later().now)
    assert life.vif.state == "error"
    assert "is on leaf1 port eth1, but its NIC is on leaf1 port eth2" in life.vif.reason
    lifecycle.recover(life.vif, OLD, life.later().now)
    assert (life.vif.state, life.vif.reason) == ("active", None)


def test_a_bind_that_fails_in_a_move_leaves_the_wire_and_keeps_its_reason():
    life = attaching().off().accept().goal(Goal.WIRED).bind()
    lifecycle.fail_bind(life.vif, REFUSAL, life.later(ALLOWED).now, moving=True)

    assert life.goal(Goal.HELD).vif.state == "unbinding"
    assert (life.off().vif.state, life.vif.reason) == ("attached", str(REFUSAL))


def test_a_passing_failure_changes_no_state_and_backs_off():
    life, pauses = active().detach(), []
    for _ in range(6):
        lifecycle.retry(life.vif, errors.Unavailable("Out."), life.later(ALLOWED).now, 5, 1)
        pauses.append(life.vif.next_try_at - life.now)
    assert (life.vif.state, pauses) == ("detaching", [0.5, 1, 2, 4, 5, 5])


@pytest.mark.parametrize("transient", [False, True])
def test_only_leaving_the_wire_is_never_given_up(transient):
    assert lifecycle.must_not_give_up(active().detach().vif, transient=transient)
    assert lifecycle.must_not_give_up(active().goal(Goal.HELD).vif, transient=transient)
    assert not lifecycle.must_not_give_up(binding().vif, transient=transient)


def test_a_later_record_of_a_vif_has_later_generations():
    first = active().detach()
    second = Life()
    lifecycle.raise_generation(second.vif, first.later(0.001).now)
    assert second.vif.generation > first.vif.generation


@hypothesis.given(
    st.lists(
        st.sampled_from(["recable", "flip", "confirm", "begin", "refuse", "tick"]), max_size=30
    )
)
def test_no_order_of_changes_leaves_a_switch_port_configured_or_is_falsely_active(happenings):
    life, cable, goal, wire = attaching().off().accept(), OLD, Goal.WIRED, set()
    vif = life.vif

    def ports(wiring):
        return {link["port_id"] for link in wiring.links}

    for happening in happenings:
        generation = vif.generation
        if happening == "recable":
            cable = NEW if cable is OLD else OLD
        elif happening == "flip":
            goal = Goal.HELD if goal == Goal.WIRED else Goal.WIRED
        elif happening == "tick":
            life.later(ALLOWED)
        elif not vif.settled and vif.goal == Goal.WIRED:
            wire |= ports(life.bind().vif)
            {"confirm": life.up, "refuse": life.fail, "begin": life.bind}[happening]()
        elif not vif.settled and happening == "confirm":
            wire -= ports(vif)
            life.off()
        wanted = cable if goal == Goal.WIRED else HELD
        if plan.needs_work(vif, goal, wanted):
            life.goal(goal, wanted)

        assert wire <= ports(vif)
        assert vif.generation >= generation
        assert vif.state != DETACHED
        if vif.state == "active":
            assert wire == ports(cable)
