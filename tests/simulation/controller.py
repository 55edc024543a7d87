"""The controller of standalone nodes: true to its contract, but slow and repetitive."""

import collections

from ironic_vif.model.states import VifState
from tests.simulation.wire import PLUG, UNPLUG, Backend, Command

WORK = {VifState.BINDING: PLUG, VifState.UNBINDING: UNPLUG, VifState.DETACHING: UNPLUG}
PROMPT = 0.05
# The longest is longer than any deadline.
DELAYS = [1, 4, 12, 100]


class Controller(Backend):
    """It does one piece of work at a time, on the VIF as it then stands."""

    INTERFACE = "standalone"
    OPERATIONS = (("lag_work", 5), ("refuse_work", 2), ("delay_event", 4), ("repeat_event", 5))

    def __init__(self, site):
        super().__init__(site)
        self._served = set()
        self._faults = collections.defaultdict(collections.deque)

    def vif(self, number):
        return {"id": f"vif-{number % self.site.VIFS}"}

    def network_of(self, attachment):
        return attachment.purpose if attachment.temporary else f"tenant-{attachment.vif_id}"

    def committed(self, entries):
        for entry in entries:
            if entry.vif_id and entry.state in WORK:
                self.clock.later(self._next("lag") or PROMPT, self._serve, entry.vif_id)

    def heal(self):
        self._faults.clear()

    def lag_work(self, length, _):
        self._faults["lag"].append(DELAYS[length % 4])

    def refuse_work(self, *_):
        self._faults["refuse"].append(True)

    def delay_event(self, length, _):
        self._faults["delay"].append(DELAYS[length % 4])

    def repeat_event(self, length, _):
        self._faults["repeat"].append(DELAYS[length % 3])

    def _next(self, fault):
        return self._faults[fault].popleft() if self._faults[fault] else None

    def _serve(self, vif_id):
        vif = self.site.store.by_vif(vif_id)
        if not vif or vif.state not in WORK or (vif_id, vif.generation) in self._served:
            return
        self._served.add((vif_id, vif.generation))
        action = WORK[vif.state]
        name, status = ("bind", "ACTIVE") if action == PLUG else ("unbind", "DOWN")
        if action == PLUG and self._next("refuse"):
            action, status = UNPLUG, "ERROR"
        for link in vif.links:
            self.switch.land(Command(action, link["port_id"], vif_id, self.network_of(vif)))
        event = {
            "event": f"network.{name}_port",
            "status": status,
            "port_id": vif_id,
            "mac_address": vif.address or "00:00:00:00:00:00",
            "generation": vif.generation,
        }
        delay = self._next("delay") or PROMPT
        self.clock.later(delay, self.site.post, event, True)
        if again := self._next("repeat"):
            self.clock.later(delay + again, self.site.post, event)
