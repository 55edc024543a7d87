"""The mechanism driver: what binds, when the switch is told, and when a port is ACTIVE."""

import collections
import dataclasses
import re
import threading
import time

from tests.support.fake_neutron.resources import SERVICE_NETWORK_IDS, revised
from tests.support.fake_neutron.switch import switch_of
from tests.support.fake_neutron.tables import RefusalError

HOST = "binding:host_id"
PROFILE = "binding:profile"
VIF_TYPE = "binding:vif_type"
VNIC_TYPE = "binding:vnic_type"
VIF_DETAILS = "binding:vif_details"
BOUND = {
    VIF_TYPE: "other",
    VIF_DETAILS: {"bound_drivers": {"0": "genericswitch"}},
}
DELAY_IN_NAME = re.compile(r"(slow|late):([\d.]+)")
EVENT_KEYS = ("mac_address", "status", "device_id", HOST, VNIC_TYPE)


def is_bound(port):
    return port[VIF_TYPE] not in {"unbound", "binding_failed"}


def links_of(port):
    links = port[PROFILE].get("local_link_information") or ()
    return [link for link in links if link]


def switch_refusal():
    """What networking-generic-switch answers when a switch refuses a command."""
    return RefusalError(
        500,
        "GenericSwitchNetmikoConnectError",
        "Failed to connect to Netmiko switch. Please contact your administrator.",
    )


@dataclasses.dataclass(eq=False)
class Attempt:
    """A bind in flight. A ``late`` one turns ACTIVE some time after its plug, as with DHCP."""

    switches: set
    late: bool


class Binder:
    """Every method runs under the store's lock, which is given up while a switch works."""

    def __init__(self, store):
        self.store = store
        self.violations = []
        self.peaks = collections.Counter()
        self._in_flight = collections.Counter()
        self._attempts = {}
        self._without_gateway = set()

    def bind(self, port):
        """Commit the binding, then plug the switch. Return the port as the reply shows it."""
        delay, in_put = self._delay(port)
        attempt = self._begin(port, late=bool(delay) and not in_put)
        if self._is_refused(port):
            self._end(port["id"])
            return self.store.ports.save(revised(port, {VIF_TYPE: "binding_failed"}))
        port = self.store.ports.save(revised(port, BOUND))
        self.store.segments.bind(port)
        self._watch(port[HOST])
        if delay and in_put:
            with self.store.unlocked():
                time.sleep(delay)
        done = self._send_plug(port)
        if done and attempt.late:
            timer = threading.Timer(delay, self._finish, (port["id"], attempt))
            timer.daemon = True
            timer.start()
            return port
        if self._attempts.get(port["id"]) is attempt:
            self._end(port["id"])
        if not done:
            raise switch_refusal()
        self._plugged(port["id"])
        return port

    def touch(self, old, port):
        """React to an update that leaves a bound port's binding as it is."""
        if self.store.config["ovn"] and old["admin_state_up"] and not port["admin_state_up"]:
            self.set_status(port["id"], "DOWN")
        # networking-generic-switch plugs again, and Neutron only logs a refusal.
        elif port["status"] != "ACTIVE" and self._send_plug(port, again=True):
            self._plugged(port["id"])

    def release(self, old, new):
        self._end(old["id"])
        if old["status"] == "ACTIVE":
            self._notify("unbind_port", new)
        self._unplug(old)

    def forget(self, port):
        self._end(port["id"])
        self._notify("delete_port", {**port, "status": "DELETED"})
        self._unplug(port)

    def set_status(self, ident, status):
        ports = self.store.ports
        if ports.rows[ident]["status"] == status:
            return
        port = ports.save(revised(ports.rows[ident], {"status": status}))
        self._notify("bind_port" if status == "ACTIVE" else "unbind_port", port)

    def gateway_changed(self):
        if self.store.config["gateway"]:
            waiting, self._without_gateway = self._without_gateway, set()
            for ident in waiting:
                self._activate(ident)
            return
        for port in list(self.store.ports.rows.values()):
            if is_bound(port) and port["status"] == "ACTIVE":
                self._without_gateway.add(port["id"])
                self.set_status(port["id"], "DOWN")

    def _send_plug(self, port, again=False):
        tagged = self.store.trunks.tagged(port)
        return self.store.switches.send("plug", links_of(port), port, tagged, again)

    def _plugged(self, ident):
        # Neutron does not ask which binding a plug was for: a stale one activates a newer one.
        if ident not in self._attempts or not self._attempts[ident].late:
            self._activate(ident)
            self.store.trunks.report(ident)

    def _unplug(self, port):
        # Neutron only logs a refusal, so the caller hears of a success.
        if is_bound(port):
            self.store.segments.unbind(port)
            self.store.switches.send("unplug", links_of(port), port)

    def _begin(self, port, late):
        self._end(port["id"])
        attempt = self._attempts[port["id"]] = Attempt(set(map(switch_of, links_of(port))), late)
        for switch in attempt.switches:
            self._in_flight[switch] += 1
            self.peaks[switch] = max(self.peaks[switch], self._in_flight[switch])
        return attempt

    def _end(self, ident):
        self._without_gateway.discard(ident)
        if attempt := self._attempts.pop(ident, None):
            self._in_flight.subtract(attempt.switches)

    def _delay(self, port):
        """The slowest link's seconds, and whether the request waits."""
        config = self.store.config
        delays = []
        for link in links_of(port) or [{}]:
            name = str(link.get("port_id"))
            if named := DELAY_IN_NAME.match(name):
                delays.append((float(named[2]), named[1] == "slow"))
            else:
                seconds = config["port_delays"].get(name, config["bind_delay"])
                delays.append((seconds, config["bind_in_put"]))
        return max(delays)

    def _is_refused(self, port):
        if port[VNIC_TYPE] == "normal":
            return False
        # OVN reads a hardware VTEP's keys from the profile itself.
        vtep = port[PROFILE].get("vtep-physical-switch")
        names = [str(link.get("port_id")) for link in links_of(port)] or ([vtep] if vtep else [])
        refused = self.store.config["refused_ports"]
        return not names or any(name.startswith("fail") or name in refused for name in names)

    def _finish(self, ident, attempt):
        with self.store.lock:
            if self._attempts.get(ident) is attempt:
                self._end(ident)
                self._plugged(ident)

    def _activate(self, ident):
        port = self.store.ports.rows.get(ident)
        if not port or not is_bound(port):
            return
        if not self.store.config["gateway"]:
            self._without_gateway.add(ident)
        elif port["admin_state_up"]:
            self.set_status(ident, "ACTIVE")

    def _watch(self, host):
        bound = [p for p in self.store.ports.having(HOST, host) if is_bound(p)]
        networks = {port["network_id"] for port in bound}
        service = {
            *SERVICE_NETWORK_IDS.values(),
            *self.store.config["service_networks"],
        }
        if len(networks) > 1 and networks & service:
            self.violations.append(
                {
                    "host": host,
                    "time": time.time(),
                    "ports": {port["id"]: port["network_id"] for port in bound},
                }
            )

    def _notify(self, name, port):
        if port[VNIC_TYPE] == "baremetal":
            self.store.notifier.send(
                {
                    "event": f"network.{name}",
                    "port_id": port["id"],
                    **{key: port[key] for key in EVENT_KEYS if port[key]},
                }
            )
