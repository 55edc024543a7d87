import pytest

from ironic_vif.conductor.known_events import SaysActive, merge_hints
from ironic_vif.model.records import Caller

SENDER = Caller("req-1", "neutron")
ACTIVE = SaysActive(SENDER, "network.bind_port")
DELETED = (SENDER, "network.delete_port")


@pytest.mark.parametrize(
    ("older", "newer", "may_wait"),
    [
        ({}, ACTIVE, True),
        ({"vif": ACTIVE}, ACTIVE, True),
        ({"other": DELETED}, ACTIVE, True),
        ({"vif": ACTIVE}, DELETED, False),
        ({"vif": DELETED}, ACTIVE, False),
        # From the sweep, and from an event that has waited once.
        ({"vif": None}, ACTIVE, False),
        ({"vif": tuple(ACTIVE)}, ACTIVE, False),
    ],
)
def test_a_read_may_wait_only_if_every_event_says_active(older, newer, may_wait):
    merged = merge_hints(older, {"vif": newer})

    assert merged == {**older, "vif": newer}
    assert isinstance(merged["vif"], SaysActive) == may_wait
