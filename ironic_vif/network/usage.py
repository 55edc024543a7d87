"""Keep the record of who had what, by comparing a node with how it was stored."""

import dataclasses

from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model.records import Caller, Interval, moment
from ironic_vif.model.states import Action, Held
from ironic_vif.model.usage import Holding, holdings
from ironic_vif.network import history_entries

_MICROSECOND = 1e-6


def record(snapshot: Snapshot, caller: Caller, now: float) -> None:
    """Add the intervals that begin and end to the snapshot. It may be called again."""
    node, stored = snapshot.node, snapshot.stored_state()
    before = dict.fromkeys(holdings(*stored) if stored else ())
    after = dict.fromkeys(() if snapshot.deleted else holdings(node, snapshot.attachments))
    snapshot.intervals = []
    if before.keys() == after.keys():
        return
    # Two conductors' readings of the database's clock differ a little.
    node.usage_at = max(now, (snapshot.stored(node, "usage_at") or 0) + _MICROSECOND)
    at = moment(node.usage_at)

    def interval(holding: Holding) -> Interval:
        fields = dataclasses.asdict(holding)
        return Interval(**fields, node_uuid=node.uuid, node_name=node.name, started_at=at)

    ended = [
        dataclasses.replace(interval(each), ended_at=at) for each in before if each not in after
    ]
    snapshot.intervals = ended + [interval(each) for each in after if each not in before]
    _add_lease_entries(snapshot, caller)


def _add_lease_entries(snapshot: Snapshot, caller: Caller) -> None:
    """Two entries where it changes hands, so that neither lessee learns of the other."""
    leases = [each for each in snapshot.intervals if each.kind == Held.NODE]
    added = [
        dataclasses.replace(
            history_entries.entry(snapshot, Action.LEASE, None, caller),
            state="ended" if each.ended_at else "began",
            lessee=each.lessee,
            created_at=each.started_at,
        )
        for each in leases
        # Only the owner has changed.
        if sum(other.lessee == each.lessee for other in leases) == 1
    ]
    snapshot.history = added + [each for each in snapshot.history if each.action != Action.LEASE]
