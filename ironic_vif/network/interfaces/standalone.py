"""No Neutron: a controller follows the history, configures the switch and posts events."""

from collections.abc import Collection

from ironic_vif.conf import CONF
from ironic_vif.model import errors, readiness, vif_keys
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import Goal, VifState
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.results import Done, Drifted, Failed, Gone, Result, Waiting
from ironic_vif.network.task import Task

# Nothing is polled, so a record needs a step only at its deadline.
_FOR_AN_EVENT = Waiting(
    86400.0, "get bound", "The switch's controller has not posted its event yet."
)
_UNCHECKED = "Nothing reports on the switch, as [standalone] wait_for_events is false."


class StandaloneInterface(RecordingInterface):
    needs_worker = False
    trusts_events = True
    takes_tags = True
    uses_networks = True

    def physical_networks(self, task: Task, vif: Json) -> Collection[str]:
        return vif_keys.physical_networks(vif)

    def vif_changed(self, task: Task, attachment: Attachment) -> None:
        attachment.details = vif_keys.details(attachment) or None

    def advance(self, task: Task, attachment: Attachment) -> Result | None:
        attachment.vif_id = attachment.vif_id or attachment.uuid
        if attachment.settled:
            return None
        self.vif_changed(task, attachment)
        waits = CONF.standalone.wait_for_events
        if attachment.goal == Goal.WIRED:
            task.bind(attachment)
            if not waits:
                attachment.conditions = readiness.only_bound(None, _UNCHECKED, _UNCHECKED)
        return _FOR_AN_EVENT if attachment.wired and waits else Done()

    def apply_event(self, task: Task, attachment: Attachment, event: Json) -> Result | None:
        name, status = event["event"], event["status"].upper()
        if status == "FAILED":
            return None
        if name == "network.delete_port":
            return Gone("An event reported it as deleted.")
        if name == "network.bind_port":
            return _after_bind(attachment, status)
        return None if status == "ERROR" else _after_unbind(attachment)


def _after_bind(attachment: Attachment, status: str) -> Result | None:
    asked = attachment.state in (VifState.BINDING, VifState.ACTIVE, VifState.ERROR)
    if attachment.goal != Goal.WIRED or not asked:
        return None
    if status == "ERROR":
        error = errors.BindingFailed(f"VIF {attachment.vif_id} could not be bound.")
        # By contract, a controller reports ERROR only after it has cleaned up.
        return Failed(error, cleaned_up=True)
    return Done() if status == "ACTIVE" else None


def _after_unbind(attachment: Attachment) -> Result | None:
    if attachment.goal != Goal.WIRED:
        return Done()
    if attachment.state == VifState.ACTIVE:
        return Drifted(f"An event reported VIF {attachment.vif_id} as unbound.", wired=False)
    return None
