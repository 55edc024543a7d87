"""A network interface that keeps a file for each VIF that is on the wire."""

import json
from pathlib import Path

from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.model.states import Goal, Target
from ironic_vif.network import results
from ironic_vif.network.recording import RecordingInterface


class SpoolInterface(RecordingInterface):
    def physical_networks(self, task, vif):
        if "vlan" not in vif:
            raise errors.Invalid("The VIF needs a vlan.")
        return []

    def purpose_for(self, target):
        # This interface has no service networks.
        return target if target == Target.TENANT else Target.NONE

    def advance(self, task, attachment):
        if attachment.settled:
            return None
        path = Path(CONF.state_path, f"{attachment.uuid}.vif")
        if attachment.goal == Goal.WIRED:
            task.bind(attachment)
            # Commit first: after a crash, the record must say that the file may exist.
            task.commit()
            path.write_text(json.dumps(attachment.vif))
        else:
            task.commit()
            path.unlink(missing_ok=True)
        return results.Done()
