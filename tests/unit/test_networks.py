"""Which addresses a network gives out."""

import ipaddress

from hypothesis import given
from hypothesis import strategies as st

from ironic_vif.model import networks
from ironic_vif.model.records import Network

HOST = st.integers(0, 31)


@given(st.sampled_from(["10.0.0.0/27", "2001:db8::/123"]), st.lists(st.tuples(HOST, HOST)), HOST)
def test_just_the_hosts_that_are_not_reserved_are_given_out(cidr, spans, start):
    prefix = ipaddress.ip_network(cidr)
    spans = [sorted(each) for each in spans]
    network = Network(cidr=cidr, reserved=[f"{prefix[low]}-{prefix[high]}" for low, high in spans])
    start = max(start, 1)

    found = list(networks.unreserved(network, prefix, str(prefix[start])))

    taken = {prefix[n] for low, high in spans for n in range(low, high + 1)}
    assert found == [str(h) for h in prefix.hosts() if h not in taken and h >= prefix[start]]
    assert networks.reserved_among(network, map(str, prefix)) == set(map(str, taken))
