"""Write a task's changes as history entries."""

from typing import Any

from ironic_vif.conf import CONF
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Caller, HistoryEntry
from ironic_vif.model.states import Action


def entry(
    snapshot: Snapshot, action: str, attachment: Attachment | None, by: Caller, **details: Any
) -> HistoryEntry:
    node = snapshot.node
    if attachment:
        details = {
            "attachment_uuid": attachment.uuid,
            "purpose": attachment.purpose,
            "vif_id": attachment.vif_id,
            "port_uuid": attachment.port_uuid,
            "portgroup_uuid": attachment.portgroup_uuid,
            "address": attachment.address,
            "state": attachment.state,
            "links": attachment.links,
            "generation": attachment.generation,
            **details,
        }
    if reason := details.get("reason"):
        details["reason"] = errors.shortened(reason)
    return HistoryEntry(
        action=action,
        node_uuid=node.uuid,
        node_name=node.name,
        owner=node.owner,
        lessee=node.lessee,
        caller=by.name,
        request_id=by.request_id,
        conductor=CONF.host,
        **details,
    )


def lessee_of(snapshot: Snapshot, attachment: Attachment) -> str | None:
    """A VIF belongs to the lessee under whom it was attached, or to the first one after."""
    if attachment.lessee or attachment.temporary:
        return attachment.lessee
    # One that is on its way out when a lease begins is no part of that lease.
    was_stored = snapshot.stored(attachment, "uuid")
    return None if attachment.leaving and was_stored else snapshot.node.lessee or None


def asker(snapshot: Snapshot, attachment: Attachment | None) -> Caller | None:
    """The caller whose request a change of this attachment serves; None if it came unasked."""
    if attachment and (
        not attachment.settled
        or snapshot.stored(attachment, "next_try_at")
        or snapshot.stored(attachment, "started_at") != attachment.started_at
    ):
        return attachment.asked_by
    return None


def add_state_changes(snapshot: Snapshot, caller: Caller) -> None:
    """Tell of each new state or generation that no entry tells of yet."""
    told = {(each.attachment_uuid, each.state, each.generation) for each in snapshot.history}
    for attachment in snapshot.attachments:
        now = attachment.state, attachment.generation
        before = snapshot.stored(attachment, "state"), snapshot.stored(attachment, "generation")
        if now != before and (attachment.uuid, *now) not in told:
            by = asker(snapshot, attachment) or caller
            snapshot.history.append(
                entry(snapshot, Action.VIF_STATE, attachment, by, reason=attachment.reason)
            )
