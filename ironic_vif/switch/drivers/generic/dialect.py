"""How commands reach a device that cannot be read back. Those that can, extend this."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ironic_vif.model.switches import PortState
from ironic_vif.switch.base import Refused

LONGEST_ERROR = 300

# NGS knows the errors of only some vendors. Most begin a line in one of these ways.
_ERROR = re.compile(
    r"^\s*(% ?(Invalid|Incomplete|Ambiguous|Unrecognized|Error)|Command rejected|Error:)",
    re.IGNORECASE,
)


class Dialect:
    """`device` is NGS's, and each `session` is netmiko's connection."""

    reads_back = False
    abbreviates = False

    def __init__(
        self, device: Any, timeout: float, *, saves: bool, sends_its_own_way: bool
    ) -> None:
        self._device = device
        self._timeout = timeout
        self._saves = saves
        self._sends_its_own_way = sends_its_own_way

    def send(self, session: Any, commands: list[str]) -> None:
        device = self._device
        if self._sends_its_own_way:
            output = device.send_config_set(session, commands)
        else:
            # NGS would wait two seconds for silence. Waiting for each echo is quicker, and surer.
            output = session.send_config_set(commands, cmd_verify=True, read_timeout=self._timeout)
        if hasattr(device, "commit"):
            output += device.commit(session)
        if self._saves:
            device.save_configuration(session)
        for line in output.splitlines():
            if any(pattern.search(line) for pattern in (_ERROR, *device.ERROR_MSG_PATTERNS)):
                raise Refused(f"It answered {line.strip()[:LONGEST_ERROR]!r}.")
        device.check_output(output, "change ports")

    def read(self, session: Any) -> Mapping[str, PortState]:
        return {}

    def addresses(self, session: Any) -> Sequence[tuple[str, str]] | None:
        return None
