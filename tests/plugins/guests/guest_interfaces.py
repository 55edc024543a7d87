"""Network interfaces of another package. Each VIF's JSON says how its steps behave."""

import threading
import time
from pathlib import Path

from ironic_vif.model import errors
from ironic_vif.model.states import Goal, VifState
from ironic_vif.network import switches
from ironic_vif.network.recording import RecordingInterface


class Guest(RecordingInterface):
    def physical_networks(self, task, vif):
        return []


class Slotted(Guest):
    """Records its results through the task, and makes the calls named in the VIF's `calls`."""

    def advance(self, task, attachment):
        if attachment.settled:
            return
        links = [task.nic(attachment).local_link_connection]
        for call in attachment.vif["calls"]:
            if call == "commit":
                task.commit()
            elif call == "clear wired":
                attachment.wired = False
            elif not switches.take_turn(task, attachment, links):
                return
        if attachment.goal == Goal.WIRED:
            task.settle(attachment, VifState.ACTIVE, wired=True)
        else:
            task.off_the_wire(attachment)


class Polling(Guest):
    """Polls once. That poll names its thread in a file, and lasts while the file exists."""

    def advance(self, task, attachment):
        if attachment.goal != Goal.WIRED:
            task.off_the_wire(attachment)
        elif not attachment.wired or "file" not in attachment.vif:
            attachment.wired = True
            task.look_again(attachment, 0.01)
        elif not attachment.settled:
            path = Path(attachment.vif["file"])
            path.write_text(threading.current_thread().name)
            while path.exists():
                time.sleep(0.02)
            task.settle(attachment, VifState.ACTIVE, wired=True)


class Flaky(Guest):
    """Returns its results. A bind fails in passing as often as the VIF's `failures` says."""

    def advance(self, task, attachment):
        # Imported here so that the other guests also load in a release without this module.
        from ironic_vif.network import results

        if attachment.settled:
            return None
        if attachment.goal == Goal.WIRED and attachment.failed_tries < attachment.vif["failures"]:
            return results.Retry(errors.Unavailable("The switch did not answer."))
        return results.Done()
