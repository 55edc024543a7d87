"""The write that is planned for any reading, and sets of VLANs as text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ironic_vif.model import comparison, vlans
from ironic_vif.model.records import Switch, SwitchPort
from ironic_vif.model.switches import PortState, Settings
from ironic_vif.switch import planning

SETTINGS = Settings(
    "leaf1", "any", "manage", None, 999, "1-4094", ["up1"], 60, True, False, True, True
)
NAMES = ("p1", "p2", "p3", "p4")
VLAN = st.integers(100, 104)
STATE = st.builds(PortState, st.none() | VLAN, st.frozensets(VLAN))


@st.composite
def port(draw, name):
    numbers = draw(st.lists(VLAN, min_size=1, max_size=3, unique=True))
    vifs = {
        f"{name}-{vlan}": {
            "vlan": vlan,
            "tagged": vlan != numbers[0] or draw(st.booleans()),
            "leaving": draw(st.booleans()),
        }
        for vlan in numbers
    }
    return SwitchPort(node_uuid=name, port_id=name, vifs=vifs, in_effect=True)


@given(
    states=st.fixed_dictionaries(dict.fromkeys(NAMES, STATE)),
    ports=st.fixed_dictionaries({name: port(name) for name in NAMES[:3]}),
    theirs=st.frozensets(VLAN),
    ours=st.frozensets(VLAN),
)
def test_one_write_puts_the_due_ports_right_and_touches_nothing_else(states, ports, theirs, ours):
    states["up1"] = PortState(None, theirs | ours | {7}, is_trunk=True)
    switch = Switch("leaf1", SETTINGS, uplink_vlans={"up1": sorted(ours - theirs)})
    due = [ports["p1"], ports["p2"]]

    def plan():
        switch.reading = {name: state.as_json() for name, state in states.items()}
        return planning.plan(switch, ports, due, lambda change: None).batch

    batch = plan()
    states.update({change.port_id: change.wanted for change in batch.ports})
    for change in batch.uplinks:
        tagged = (states["up1"].tagged | change.add) - change.remove
        states["up1"] = PortState(None, tagged, is_trunk=True)

    assert not plan()
    assert {change.port_id for change in batch.ports} <= {"p1", "p2"}
    assert not any(comparison.vif_problem(switch, each, vif) for each in due for vif in each.vifs)
    in_use = {use["vlan"] for each in ports.values() for use in each.staying.values()}
    assert states["up1"].tagged == theirs | in_use | {7}


@given(st.frozensets(st.integers(vlans.LOWEST, vlans.HIGHEST)))
def test_vlans_as_text(numbers):
    assert vlans.parse(vlans.text(numbers)) == numbers


@pytest.mark.parametrize("text", ["0", "4095", "200-100", "1-2-3", "a", "-5", "1;2"])
def test_text_that_is_no_vlans(text):
    with pytest.raises(ValueError, match=text):
        vlans.parse(text)
