from hypothesis import given
from hypothesis import strategies as st

from ironic_vif.model import selection
from ironic_vif.model.records import Port, Portgroup

GROUPS = [Portgroup(uuid="bond0"), Portgroup(uuid="bond1")]
ports = st.lists(
    st.builds(
        Port,
        portgroup_uuid=st.sampled_from([None, None, "bond0", "bond1"]),
        physical_network=st.sampled_from([None, "a", "b"]),
        pxe_enabled=st.booleans(),
        local_link_connection=st.sampled_from([{}, {"switch_id": "s", "port_id": "p"}]),
    ),
    max_size=6,
)
wishes = st.builds(selection.Requirements, st.sets(st.sampled_from("ab")), st.booleans())


@given(ports, st.lists(wishes, max_size=8))
def test_no_cable_ever_carries_two_vifs_or_an_unfit_one(ports, wishes):
    held, cables = {}, []
    for required in wishes:
        best = selection.rank(ports, GROUPS, held, required)[0]
        if best.reason:
            continue
        held[best.nic.uuid] = "vif"
        for port in selection.members(best.nic, ports):
            cables.append(port.uuid)
            assert port.local_link_connection or not required.needs_link
            assert port.physical_network in {None, *(required.physical_networks or "ab")}
    assert len(cables) == len(set(cables))


def test_the_order_is_physical_network_then_bond_then_pxe():
    ports = [
        Port(uuid="plain", pxe_enabled=False),
        Port(uuid="pxe"),
        Port(uuid="member", portgroup_uuid="bond0"),
        Port(uuid="match", physical_network="a", pxe_enabled=False),
    ]
    candidates = selection.rank(ports, GROUPS, {}, selection.Requirements({"a"}))
    usable = [candidate.nic.uuid for candidate in candidates if not candidate.reason]
    assert usable == ["match", "bond0", "pxe", "plain"]
