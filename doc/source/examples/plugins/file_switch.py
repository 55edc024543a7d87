"""A switch driver whose "switch" is a JSON file, such as {"p1": [999, []]}."""

import json
import pathlib

from ironic_vif.model.switches import PortState
from ironic_vif.switch.base import SwitchDriver, Unreachable


class FileSwitch(SwitchDriver):
    closes_ports = True

    def __init__(self, name, keys, timeout):
        super().__init__(name, keys, timeout)
        if "path" not in keys:
            raise ValueError("needs a path")
        self.path = pathlib.Path(keys["path"])

    def read(self):
        try:
            ports = json.loads(self.path.read_text())
        except OSError:
            raise Unreachable("Its file cannot be read.") from None
        return {
            name: PortState(native, frozenset(tagged), is_trunk=bool(tagged))
            for name, (native, tagged) in ports.items()
        }

    def apply(self, batch):
        ports = json.loads(self.path.read_text())
        for change in batch.ports:
            ports[change.port_id] = [change.wanted.native, sorted(change.wanted.tagged)]
        for uplink in batch.uplinks:
            native, tagged = ports[uplink.port_id]
            ports[uplink.port_id] = [native, sorted({*tagged, *uplink.add} - uplink.remove)]
        batch.check_deadline()
        self.path.write_text(json.dumps(ports))
