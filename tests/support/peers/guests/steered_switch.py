"""networking-generic-switch's fake switch, whose delay and failures can change while it runs."""

import json
import pathlib

from networking_generic_switch.devices.netmiko_devices import fake


class Switch(fake.Fake):
    # The fake has no command for this, so its log would not show the plug of a trunk's parent.
    SET_NATIVE_VLAN = ("set native network {segmentation_id} on port {port}",)
    # Without these, a trunk on a bond is refused.
    ADD_NETWORK_TO_BOND_TRUNK = ("add network {segmentation_id} to trunk {bond}",)
    DELETE_NETWORK_ON_BOND_TRUNK = ("remove network {segmentation_id} from trunk {bond}",)

    def send_commands_to_device(self, cmd_set):
        self.ngs_config.update(json.loads(pathlib.Path("steering.json").read_text()))
        pathlib.Path("steering.used").touch()
        return super().send_commands_to_device(cmd_set)
