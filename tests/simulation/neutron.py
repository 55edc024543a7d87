"""A model of Neutron with networking-generic-switch: it commits, and then drives the switch."""

import collections
import dataclasses
import itertools

from ironic_vif.model import errors
from ironic_vif.neutron.failures import NeutronFailed, PortGone, Superseded
from ironic_vif.neutron.port import NeutronPort
from tests.simulation.neutron_client import Client
from tests.simulation.wire import PLUG, UNPLUG, Backend, Command

# With a conductor's longest pause, a request's delay and a lag stay within late_write_timeout.
DELAYS = [0.5, 1.5, 3, 5]
LAGS = [0.5, 3, 5, 8]
PERIODS = [1, 5, 15, 60]
OWN_MAC = "fa:16:3e"
FIELDS = {
    "binding:host_id": "host",
    "binding:profile": "whole_profile",
    "binding:vnic_type": "vnic_type",
    "mac_address": "mac",
}
WRITE_FAULTS = ["fails", "is lost", "is late", "loses its reply", "is late and loses its reply"]


class Neutron(Backend):
    INTERFACE = "neutron"
    OPERATIONS = (
        ("lag_plug", 4),
        ("lag_unplug", 4),
        ("refuse_plug", 1),
        ("spoil_write", 6),
        ("neutron_outage", 1),
        ("delay_events", 1),
        ("disable_vif", 1),
        ("enable_vifs", 2),
        ("take_vif_down", 2),
        ("delete_vif", 0.5),
    )

    def __init__(self, site):
        super().__init__(site)
        self.ports, self.requests = {}, []
        self.write_faults = collections.deque()
        self.out_until, self._taken_down = 0, []
        self._event_delay = 0.05
        self._numbers = itertools.count()
        self._vifs = [self._tenants_port(number) for number in range(site.VIFS)]

    def vif(self, number):
        return {"id": self._vifs[number % len(self._vifs)]}

    def network_of(self, attachment):
        port = self.ports.get(attachment.vif_id)
        return port and (attachment.purpose if attachment.temporary else port.network_id)

    def neutron_client(self):
        return Client(self)

    def lose_replies(self, process):
        for request in self.requests:
            request.unheard |= request.sender is process

    def heal(self):
        super().heal()
        for each in self._taken_down:
            self._bring_back(*each)
        self.write_faults.clear()
        self.out_until, self._event_delay = 0, 0.05
        self.enable_vifs(0, 0)

    def leftovers(self):
        return [
            port
            for port in self.ports.values()
            if port.id not in self._vifs
            or port.host
            or port.whole_profile
            or not port.mac.startswith(OWN_MAC)
        ]

    # Operations: faults, and what a tenant does.

    def lag_plug(self, length, _):
        self.switch.faults[PLUG].append((LAGS[length % 4], False))

    def lag_unplug(self, length, _):
        self.switch.faults[UNPLUG].append((LAGS[length % 4], False))

    def refuse_plug(self, length, _):
        """No unplug is refused, as Neutron would hide that from the service."""
        self.switch.faults[PLUG].append((LAGS[length % 4], True))

    def spoil_write(self, how, length):
        self.write_faults.append((WRITE_FAULTS[how % len(WRITE_FAULTS)], DELAYS[length % 4]))

    def neutron_outage(self, length, _):
        self.out_until = self.clock.now + PERIODS[length % 3]

    def delay_events(self, length, _):
        self._event_delay = [0.05, 0.05, 3, None][length % 4]

    def disable_vif(self, vif, _):
        self._change(self.vif(vif)["id"], enabled=False)

    def enable_vifs(self, *_):
        for vif in self._vifs:
            if not self.ports[vif].enabled:
                self._change(vif, enabled=True)

    def take_vif_down(self, vif, length):
        """For a while, as OVN does when its gateway chassis restarts."""
        port = self.ports[self.vif(vif)["id"]]
        if port.active:
            self._set_status(port.id, "DOWN")
            self._taken_down.append((port.id, port.whole_profile))
            self.clock.later(PERIODS[length % 4], self._bring_back, port.id, port.whole_profile)

    def _bring_back(self, ident, profile):
        if ident in self.ports and self.ports[ident].whole_profile is profile:
            self._activate(ident)

    def delete_vif(self, vif, _):
        """Only while its switch ports are at rest: the service cannot await a tenant's request."""
        port = self.ports[self.vif(vif)["id"]]
        if any(each.vif == port.id for each in self.switch.pending):
            return
        del self.ports[port.id]
        self._vifs[self._vifs.index(port.id)] = self._tenants_port(vif % len(self._vifs))
        self._notify("delete_port", port)
        for link in port.links if port.bound else ():
            self.switch.land(Command(UNPLUG, link["port_id"], port.id, port.network_id))

    # Neutron's side of each request.

    def create(self, values, request=None):
        mac = self._mac(values["network_id"], values.get("mac_address"))
        port = NeutronPort.parse(
            {
                "id": f"port-{next(self._numbers)}",
                "status": "DOWN",
                "revision_number": 1,
                **values,
                "mac_address": mac,
            }
        )
        self.ports[port.id] = port
        return port

    def update(self, ident, revision, write, request):
        old = self.ports.get(ident)
        if old is None or old.revision != revision:
            raise Superseded if old else PortGone
        changes = {FIELDS[key]: value for key, value in write.items()}
        if changes.get("mac", old.mac) != old.mac:
            if old.bound:
                raise errors.NeutronRefused("The port is already bound.")
            changes["mac"] = self._mac(old.network_id, changes["mac"])
        changes = {field: new for field, new in changes.items() if new != getattr(old, field)}
        if not changes:
            return old
        port = self._change(ident, **changes, vif_type="unbound", status="DOWN")
        if old.active:
            self._notify("unbind_port", port)
        if old.bound:
            self.switch.send(UNPLUG, old.links, ident, old.network_id, request)
        # Another request may have got in while the switch worked.
        return self._bind(port, request) if port.host and self.ports.get(ident) is port else port

    def _bind(self, port, request):
        port = self._change(port.id, vif_type="other" if port.links else "binding_failed")
        if not self.switch.send(PLUG, port.links, port.id, port.network_id, request):
            raise NeutronFailed(500, "The switch refused.")
        if port.bound:
            # Neutron does not ask which binding a plug was for: a stale one activates a newer one.
            self._activate(port.id)
        return port

    def delete(self, ident, request):
        port = self.ports.pop(ident, None)
        if port:
            self._notify("delete_port", port)
        if port and port.bound:
            self.switch.send(UNPLUG, port.links, ident, port.network_id, request)
        return port is not None

    def _tenants_port(self, number):
        return self.create({"network_id": f"tenant-{number}", "device_id": "instance"}).id

    def _mac(self, network_id, mac):
        if mac is None:
            return f"{OWN_MAC}:{next(self._numbers).to_bytes(3).hex(':')}"
        if any((p.network_id, p.mac) == (network_id, mac) for p in self.ports.values()):
            raise errors.MacInUse("Another Neutron port on that network holds the MAC address.")
        return mac

    def _change(self, ident, **changes):
        old = self.ports[ident]
        self.ports[ident] = dataclasses.replace(old, **changes, revision=old.revision + 1)
        return self.ports[ident]

    def _activate(self, ident):
        if ident in self.ports and self.ports[ident].bound and not self.ports[ident].active:
            self._set_status(ident, "ACTIVE")

    def _set_status(self, ident, status):
        port = self._change(ident, status=status)
        self._notify("bind_port" if port.active else "unbind_port", port)

    def _notify(self, name, port):
        event = {"port_id": port.id, "mac_address": port.mac, "status": port.status}
        if self._event_delay is not None:
            self.clock.later(
                self._event_delay, self.site.post, {"event": f"network.{name}", **event}
            )
