"""When two links name the same switch port."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ironic_vif.model import port_refs

ID, OTHER_ID = "0a:1b:2c:3d:4e:5f", "0a:1b:2c:3d:4e:60"
WHOLE = {"switch_info": "leaf1", "switch_id": ID, "port_id": "Ethernet1/1"}
LINK = st.fixed_dictionaries(
    {"port_id": st.sampled_from(["Et1/1", "Ethernet1/1", "Ethernet1/2"])},
    optional={
        "switch_info": st.sampled_from(["leaf1", "LEAF1", "leaf2"]),
        "switch_id": st.sampled_from([ID, OTHER_ID, port_refs.UNKNOWN_SWITCH_ID]),
    },
)


@pytest.mark.parametrize(
    ("link", "is_same"),
    [
        ({**WHOLE, "port_id": "eth1/1"}, True),
        ({**WHOLE, "switch_info": " Leaf1"}, True),
        ({**WHOLE, "switch_id": port_refs.UNKNOWN_SWITCH_ID}, True),
        ({"switch_info": "leaf1", "port_id": "Et1/1"}, True),
        ({"switch_id": ID, "port_id": "Et1/1"}, True),
        ({**WHOLE, "port_id": "Ethernet1/10"}, False),
        ({**WHOLE, "switch_info": "leaf2"}, False),
        ({**WHOLE, "switch_id": OTHER_ID}, False),
        ({"network_type": "unmanaged", "port_id": "Ethernet1/1"}, False),
    ],
)
def test_spellings(link, is_same):
    assert port_refs.same(link, WHOLE) == is_same


@given(LINK, LINK)
def test_a_table_finds_just_the_same_ports_whichever_link_it_has(one, other):
    found = bool(port_refs.index_keys([one]) & port_refs.search_keys([other]))

    assert found == port_refs.same(one, other) == port_refs.same(other, one)
