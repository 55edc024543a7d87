"""The switches: what binds, how long it takes, and what was seen meanwhile."""

import collections
import re
import threading
import time

from tests.support.fake_neutron.resources import SERVICE_NETWORK_IDS, revised

HOST = "binding:host_id"
PROFILE = "binding:profile"
VIF_TYPE = "binding:vif_type"
VNIC_TYPE = "binding:vnic_type"
DELAY_IN_NAME = re.compile(r"(slow|late):([\d.]+)")
EVENT_KEYS = ("mac_address", "status", "device_id", HOST, VNIC_TYPE)


def is_bound(port):
    return port[VIF_TYPE] not in {"unbound", "binding_failed"}


def _links(port):
    links = port[PROFILE].get("local_link_information") or ()
    return [link for link in links if link]


class Binder:
    """Every method runs under the store's lock."""

    def __init__(self, store):
        self.store = store
        self.violations = []
        self.peaks = collections.Counter()
        self._in_flight = collections.Counter()
        self._attempts = {}

    def bind(self, port):
        """Bind a stored port, and return it as the reply shows it."""
        ident, ports = port["id"], self.store.ports
        attempt = self._begin(port)
        delay, in_put = self._delay(port)
        if delay and in_put:
            self._sleep_unlocked(delay)
            delay = 0
            if self._attempts.get(ident) is not attempt:
                return ports.rows.get(ident, port)
            port = ports.rows[ident]
        if self._is_refused(port):
            self._end(ident)
            return ports.save(revised(port, {VIF_TYPE: "binding_failed"}))
        port = ports.save(revised(port, {VIF_TYPE: "other"}))
        self._watch(port[HOST])
        if delay:
            timer = threading.Timer(delay, self._finish, (ident, attempt))
            timer.daemon = True
            timer.start()
        else:
            self._activate(ident)
        return port

    def release(self, old, new):
        self._end(old["id"])
        if old["status"] == "ACTIVE":
            self._notify("unbind_port", new)

    def forget(self, port):
        self._end(port["id"])
        self._notify("delete_port", {**port, "status": "DELETED"})

    def _begin(self, port):
        self._end(port["id"])
        attempt = {
            f"{link.get('switch_id', '')}/{link.get('switch_info', '')}" for link in _links(port)
        }
        self._attempts[port["id"]] = attempt
        for switch in attempt:
            self._in_flight[switch] += 1
            self.peaks[switch] = max(self.peaks[switch], self._in_flight[switch])
        return attempt

    def _end(self, ident):
        self._in_flight.subtract(self._attempts.pop(ident, ()))

    def _sleep_unlocked(self, seconds):
        self.store.lock.release()
        try:
            time.sleep(seconds)
        finally:
            self.store.lock.acquire()

    def _delay(self, port):
        """The slowest link's seconds, and whether the request waits."""
        config = self.store.config
        delays = []
        for link in _links(port) or [{}]:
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
        names = [str(link.get("port_id")) for link in _links(port)]
        refused = self.store.config["refused_ports"]
        return not names or any(name.startswith("fail") or name in refused for name in names)

    def _finish(self, ident, attempt):
        with self.store.lock:
            if self._attempts.get(ident) is attempt:
                self._activate(ident)

    def _activate(self, ident):
        self._end(ident)
        ports = self.store.ports
        port = ports.save(revised(ports.rows[ident], {"status": "ACTIVE"}))
        self._notify("bind_port", port)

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
