"""An in-memory Neutron with fault injection.

``FakeNeutron`` runs it in a thread or in a process of its own, and
``python -m tests.support.fake_neutron PORT`` runs it by hand. The tests in
``tests/contract`` hold it to the behaviour of the real one.
"""

from tests.support.fake_neutron.control import FakeNeutron
from tests.support.fake_neutron.resources import SERVICE_NETWORK_IDS

__all__ = ["SERVICE_NETWORK_IDS", "FakeNeutron"]
