"""Cisco IOS and NX-OS."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from netmiko.exceptions import ConfigInvalidException
from ntc_templates.parse import ParsingException, parse_output
from oslo_utils import strutils
from textfsm import TextFSMError

from ironic_vif.model import vlans
from ironic_vif.model.port_names import whole_name
from ironic_vif.model.switches import NO_VLAN, PortState
from ironic_vif.switch.base import Batch, PortChange, Refused, Unreachable
from ironic_vif.switch.drivers.generic.dialect import LONGEST_ERROR, Dialect

_SHOW_ADDRESSES = "show mac address-table"
_SERIAL = re.compile(r"Processor board ID (\w+)", re.IGNORECASE)
# ntc-templates has no field for a protected port, and cuts a long list of VLANs short.
_FIELD = re.compile(r"^\s*([^:\n]+?): *((?:.*,\s*\n(?= +\d))*.*)", re.MULTILINE)
_NAME = re.compile(r"^(?=Name: )", re.MULTILINE)
# A VLAN that the switch lacks forwards nothing now, but will as soon as it is created.
_LACKING = re.compile(r"\((Inactive|Vlan not created)\)")
_ERROR = (
    r"(?im)^\s*(% ?(Invalid|Incomplete|Ambiguous|Unrecognized|Error|Authorization|Permission)"
    r"|Command (rejected|authorization failed)|Error:)"
)


class Ios(Dialect):
    abbreviates = True
    isolates = True
    platform: ClassVar[str] = "cisco_ios"
    show_ports: ClassVar[str] = "show interfaces switchport"
    # Keeps a server from negotiating another mode.
    fix_mode: ClassVar[tuple[str, ...]] = ("switchport nonegotiate",)

    def __init__(self, device: Any, timeout: float) -> None:
        super().__init__(device, timeout)
        self._fields: dict[str, dict[str, str]] = {}
        self._serial: tuple[Any, str | None] = None, None

    def read(self, session: Any) -> Mapping[str, PortState]:
        output = session.send_command(self.show_ports, read_timeout=self._timeout)
        ports = [dict(_FIELD.findall(text)) for text in _NAME.split(output)[1:]]
        if not ports:
            # Taken as it is, this would say that the switch has no ports.
            raise Unreachable(f"Its answer to {self.show_ports!r} was not understood.")
        self._fields = {whole_name(each["Name"].strip()): each for each in ports}
        states = {}
        for name, fields in self._fields.items():
            with contextlib.suppress(KeyError, ValueError):
                states[name] = _state(fields)
        return states

    def identity(self, session: Any) -> str | None:
        if self._serial[0] is not session:
            found = _SERIAL.search(session.send_command("show version", read_timeout=self._timeout))
            self._serial = session, found and f"serial number {found[1]}"
        return self._serial[1]

    def addresses(self, session: Any) -> Sequence[tuple[str, str]] | None:
        output = session.send_command(_SHOW_ADDRESSES, read_timeout=self._timeout)
        try:
            rows = parse_output(self.platform, _SHOW_ADDRESSES, output)
        except (ParsingException, TextFSMError):
            return None
        return [
            (row.get("mac_address") or row["destination_address"], whole_name(port))
            for row in rows
            for port in row.get("destination_port") or [row.get("ports", "")]
        ] or None

    def commands(self, batch: Batch) -> list[str]:
        new = {vlan for each in batch.uplinks for vlan in each.add}
        new.update(
            vlan for each in batch.ports for vlan in each.wanted.vlans - each.before[0].vlans
        )
        commands = []
        for vlan in sorted(new) if self._option("ngs_manage_vlans") else ():
            commands += [f"vlan {vlan}", "exit"]
        for uplink in batch.uplinks:
            changes = (("add", uplink.add), ("remove", uplink.remove))
            commands.append(f"interface {uplink.port_id}")
            commands += (_allow(f"{verb} {vlans.text(some)}") for verb, some in changes if some)
        for change in batch.ports:
            commands += [f"interface {change.port_id}", *self._of_port(change)]
        return commands

    def _of_port(self, change: PortChange) -> Iterator[str]:
        """In an order in which the port has only its old VLANs or its new ones."""
        before, wanted = change.before[0], change.wanted
        if wanted.isolated and not before.isolated:
            yield "switchport protected"
        if wanted.native and not wanted.tagged:
            yield from (f"switchport access vlan {wanted.native}", "switchport mode access")
        else:
            yield _allow(vlans.text(wanted.vlans) or "none")
            # A trunk drops untagged frames if its native VLAN is not allowed on it.
            yield f"switchport trunk native vlan {wanted.native or min(vlans.ALL - wanted.tagged)}"
            encapsulation = self._fields[change.port_id].get(
                "Administrative Trunking Encapsulation"
            )
            if encapsulation and encapsulation.strip() != "dot1q":
                yield "switchport trunk encapsulation dot1q"
            yield from ("switchport mode trunk", *self.fix_mode)
        if before.isolated and not wanted.isolated:
            yield "no switchport protected"

    def send(self, session: Any, commands: list[str]) -> None:
        """It stops at the first error, or the next lines would change the interface before."""
        try:
            session.send_config_set(
                commands, cmd_verify=True, error_pattern=_ERROR, read_timeout=self._timeout
            )
        except ConfigInvalidException as failure:
            raise Refused(f"{str(failure)[:LONGEST_ERROR]}.") from None
        if self._option("ngs_save_configuration"):
            self._device.save_configuration(session)

    def _option(self, name: str) -> bool:
        return bool(strutils.bool_from_string(self._device.ngs_config[name]))


class NxOs(Ios):
    isolates = False
    platform = "cisco_nxos"
    show_ports = "show interface switchport"
    fix_mode = ()


def _allow(what: str) -> str:
    return f"switchport trunk allowed vlan {what}"


def _state(fields: Mapping[str, str]) -> PortState:
    """Raises KeyError or ValueError for a port that is routed, or in a mode that is not known.

    A port that may negotiate a trunk counts as carrying what that trunk would.
    """
    listed = (fields.get("Trunking VLANs Enabled") or fields["Trunking VLANs Allowed"]).lower()
    words = {"all": vlans.text(vlans.ALL), "none": ""}
    allowed = vlans.parse(words.get(listed.strip(), listed))
    mode = fields["Operational Mode"]
    configured = fields.get("Administrative Mode", mode)
    negotiates, isolated = configured.startswith("dynamic"), "true" in fields.get("Protected", "")
    if fields["Switchport"].strip() != "Enabled":
        raise ValueError
    if configured.startswith("trunk") or (negotiates and mode.startswith("trunk")):
        native = fields["Trunking Native Mode VLAN"]
        passes = int(native.partition(" ")[0]) in allowed
        return PortState(_vlan(native) if passes else None, allowed, None, True, isolated)
    if not (negotiates or configured.strip() in ("access", "static access")):
        raise ValueError
    tagged = allowed if negotiates else frozenset()
    return PortState(_vlan(fields["Access Mode VLAN"]), tagged, isolated=isolated)


def _vlan(text: str) -> int:
    return NO_VLAN if _LACKING.search(text) else int(text.partition(" ")[0])
