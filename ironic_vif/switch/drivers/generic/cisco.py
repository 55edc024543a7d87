"""Read Cisco IOS and NX-OS back, through ntc-templates."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ntc_templates.parse import ParsingException, parse_output
from textfsm import TextFSMError

from ironic_vif.model import vlans
from ironic_vif.model.records import Json
from ironic_vif.model.switches import PortState, whole_name
from ironic_vif.switch.base import Unreachable
from ironic_vif.switch.drivers.generic.dialect import Dialect

_SHOW_ADDRESSES = "show mac address-table"
# A VLAN that the switch lacks forwards nothing. The templates drop the remark that says so.
_LACKING = re.compile(r"(?<=Mode VLAN: )\d+(?= \((Inactive|Vlan not created)\))")


class Ios(Dialect):
    reads_back = True
    abbreviates = True
    platform: ClassVar[str] = "cisco_ios"
    show_ports: ClassVar[str] = "show interfaces switchport"

    def read(self, session: Any) -> Mapping[str, PortState]:
        rows = self._show(session, self.show_ports)
        if not rows:
            # Taken as it is, this would say that the switch has no ports.
            raise Unreachable(f"Its answer to {self.show_ports!r} was not understood.")
        switched = [row for row in rows if row["switchport"].strip() == "Enabled"]
        return {whole_name(row["interface"]): _state(row) for row in switched}

    def addresses(self, session: Any) -> Sequence[tuple[str, str]] | None:
        return [
            (row.get("mac_address") or row["destination_address"], whole_name(port))
            for row in self._show(session, _SHOW_ADDRESSES)
            for port in row.get("destination_port") or [row.get("ports", "")]
        ] or None

    def _show(self, session: Any, command: str) -> list[Json]:
        output = session.send_command(command, read_timeout=self._timeout)
        with contextlib.suppress(ParsingException, TextFSMError):
            return list(parse_output(self.platform, command, _LACKING.sub("0", output)))
        return []


class NxOs(Ios):
    platform = "cisco_nxos"
    show_ports = "show interface switchport"


def _state(row: Json) -> PortState:
    """A port that may negotiate a trunk counts as carrying what that trunk would."""
    listed = row["trunking_vlans"]
    text = (",".join(listed) if isinstance(listed, list) else listed).lower()
    allowed = vlans.ALL if text == "all" else vlans.parse("" if text == "none" else text)
    configured = row.get("admin_mode") or row["mode"]
    negotiates = configured.startswith("dynamic")
    if configured.startswith("trunk") or (negotiates and row["mode"].startswith("trunk")):
        native = int(row["native_vlan"] or 0)
        return PortState(native if native in allowed else None, allowed, is_trunk=True)
    access = (int(row["access_vlan"]) or None) if row["access_vlan"].isdecimal() else None
    if negotiates:
        return PortState(access, allowed)
    return PortState(access if "access" in configured else None)
