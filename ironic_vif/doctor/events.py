"""Check that the events of Neutron's notifier arrive."""

from collections.abc import Iterator

from ironic_vif.conf import CONF
from ironic_vif.db import cluster
from ironic_vif.db.engine import Database
from ironic_vif.doctor.neutron import PROBE_NAME, service_networks
from ironic_vif.model import errors
from ironic_vif.model.checks import Check, Status, failed, passed
from ironic_vif.neutron import binding, session
from ironic_vif.neutron.client import NeutronClient

_PROBE = "`ironic-vif doctor --probe` makes Neutron send one."


def is_watched() -> bool:
    return session.configured() and CONF.neutron.event_timeout > 0


def times(db: Database) -> tuple[float, float]:
    """When the last event came, and when the last change began whose event is due. 0 is never."""
    runs = cluster.conductors(db)
    return (
        max((run.event_at or 0 for run in runs), default=0),
        max((run.event_owed_since or 0 for run in runs), default=0),
    )


def checks(db: Database) -> Iterator[Check]:
    if not is_watched():
        return
    came, owed = times(db)
    if came < owed:
        yield failed(
            "events",
            "No event came from Neutron for the last change of a port.",
            "In neutron.conf, set [ironic] enable_notifications, this service's address, and a "
            f"user with the service role. Then {_PROBE}",
        )
    elif came:
        yield passed("events", "Neutron's events have arrived whenever one was due.")
    else:
        yield Check("events", None, Status.UNKNOWN, "No event has been due yet.", _PROBE)


def probe(db: Database, neutron: NeutronClient | None) -> float:
    """Make a port with no address or binding, whose deletion Neutron must tell of."""
    name = next(iter(service_networks().values()), None)
    if neutron is None or name is None:
        raise errors.Invalid("The probe needs a service network in [neutron] for its port.")
    network_id, since = neutron.networks.id_of(name), db.now()
    values = {"name": PROBE_NAME, "network_id": network_id}
    ours = neutron.create_port({**values, "fixed_ips": [], "binding:vnic_type": binding.BAREMETAL})
    # Also what a probe that was cut off has left.
    for port in {ours.id, *(each.id for each in neutron.find_ports(values) if not each.host)}:
        neutron.delete_port(port, session.request_timeout())
    neutron.notifier.expect(since, db.now())
    return since
