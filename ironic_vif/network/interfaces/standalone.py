"""No Neutron: a controller follows the history, configures the switch and posts events."""

from collections.abc import Collection

from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment, Json
from ironic_vif.model.states import Goal, VifState
from ironic_vif.network.recording import RecordingInterface
from ironic_vif.network.task import Task

# Nothing is polled, so a record needs a look only at its deadline.
_UNTIL_DEADLINE = 86400.0


class StandaloneInterface(RecordingInterface):
    trusts_events = True

    def physical_networks(self, task: Task, vif: Json) -> Collection[str]:
        name = vif.get("physical_network")
        if name is not None and not isinstance(name, str):
            raise errors.Invalid("The VIF's physical_network must be a string.")
        return [name] if name else []

    def advance(self, task: Task, attachment: Attachment) -> None:
        attachment.vif_id = attachment.vif_id or attachment.uuid
        waits = CONF.standalone.wait_for_events
        if attachment.settled:
            return
        if attachment.goal != Goal.WIRED:
            if attachment.wired and waits:
                task.look_again(attachment, _UNTIL_DEADLINE)
            else:
                task.off_the_wire(attachment)
        elif not waits:
            task.settle(attachment, VifState.ACTIVE, wired=True)
        elif task.overdue(attachment):
            raise errors.BindingTimedOut(f"No event reported VIF {attachment.vif_id} as bound.")
        else:
            attachment.state, attachment.wired = VifState.BINDING, True
            task.look_again(attachment, _UNTIL_DEADLINE)

    def apply_event(self, task: Task, attachment: Attachment, event: Json) -> None:
        name, status, vif_id = event["event"], event["status"].upper(), attachment.vif_id
        if name == "network.delete_port":
            self.vanished(task, attachment, "An event reported it as deleted.")
        elif name == "network.bind_port":
            if attachment.goal != Goal.WIRED:
                return
            if status == "ACTIVE":
                task.settle(attachment, VifState.ACTIVE, wired=True)
            elif status == "ERROR":
                # By contract, a controller reports ERROR only after it has cleaned up.
                attachment.wired = False
                task.fail(attachment, errors.BindingFailed(f"VIF {vif_id} could not be bound."))
        elif status == "ERROR":
            return
        elif attachment.goal != Goal.WIRED:
            task.off_the_wire(attachment)
        elif attachment.state == VifState.ACTIVE:
            reason = f"An event reported VIF {vif_id} as unbound."
            task.settle(attachment, VifState.ERROR, wired=False, reason=reason)
