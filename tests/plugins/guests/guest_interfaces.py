"""Network interfaces of another package. Each VIF's JSON says how its steps behave."""

import threading
import time
from pathlib import Path

from ironic_vif.model import errors
from ironic_vif.model.states import Goal
from ironic_vif.network import results, switches
from ironic_vif.network.recording import RecordingInterface


class Guest(RecordingInterface):
    def physical_networks(self, task, vif):
        return []


class Slotted(Guest):
    """Makes the calls named in the VIF's `calls`."""

    def advance(self, task, attachment):
        if attachment.settled:
            return None
        links = [task.nic(attachment).local_link_connection]
        for call in attachment.vif["calls"]:
            if call == "commit":
                task.commit()
            elif not switches.take_turn(task, attachment, links):
                return None
        return results.Done()


class Polling(Guest):
    """Polls once. That poll names its thread in a file, and lasts while the file exists."""

    def advance(self, task, attachment):
        if attachment.settled:
            return None
        if attachment.goal != Goal.WIRED:
            return results.Done()
        if not attachment.wired or "file" not in attachment.vif:
            task.bind(attachment)
            return results.Waiting(0.01)
        path = Path(attachment.vif["file"])
        path.write_text(threading.current_thread().name)
        while path.exists():
            time.sleep(0.02)
        return results.Done()


class Flaky(Guest):
    """A bind fails in passing as often as the VIF's `failures` says."""

    def advance(self, task, attachment):
        if attachment.settled:
            return None
        if attachment.goal == Goal.WIRED and attachment.failed_tries < attachment.vif["failures"]:
            return results.Retry(errors.Unavailable("The switch did not answer."))
        return results.Done()
