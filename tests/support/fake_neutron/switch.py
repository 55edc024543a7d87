"""The model switches: what each switch port carries, whatever Neutron believes."""

import collections
import time

from tests.support.fake_neutron.faults import Faults

COMMANDS_KEPT = 200


def switch_of(link):
    return f"{link.get('switch_id', '')}/{link.get('switch_info', '')}"


def switch_port_of(link):
    """The brackets keep a rule for "eth1" from matching "eth10"."""
    return f"[{switch_of(link)}/{link.get('port_id')}]"


class SwitchPort:
    def __init__(self):
        self.untagged = None
        self.tagged = {}
        self.commands = []
        self.pending = 0

    def apply(self, action, network, tagged):
        match action:
            case "plug":
                self.untagged = network
                self.tagged.update(tagged)
            case "unplug":
                # The network that it names is not checked, so a late one undoes a newer plug.
                self.untagged, self.tagged = None, {}
            case "tag":
                self.tagged.update(tagged)
            case "untag":
                for vlan in tagged:
                    self.tagged.pop(vlan, None)

    def view(self):
        return {
            "untagged": self.untagged,
            "tagged": dict(self.tagged),
            "commands": list(self.commands),
            "pending": self.pending,
        }


class Switches:
    """Every method runs under the store's lock, which a command gives up while it lags."""

    def __init__(self, store):
        self.store = store
        self.ports = collections.defaultdict(SwitchPort)
        self.faults = Faults()

    def send(self, action, links, port, tagged=None):
        """Send a command to each link in turn. False means that one refused it."""
        return all(self._send(action, switch_port_of(link), port, tagged or {}) for link in links)

    def _send(self, action, name, port, tagged):
        switch_port, sent = self.ports[name], time.time()
        rule = self.faults.pick(action, name, port["id"], False)
        hold = self.faults.holds[rule["hold"]] if "hold" in rule else None
        if hold or "delay" in rule:
            switch_port.pending += 1
            with self.store.unlocked():
                time.sleep(rule.get("delay", 0))
                if hold:
                    hold.released.wait()
            switch_port.pending -= 1
        refused = bool(rule.get("refuse"))
        if not refused:
            switch_port.apply(action, port["network_id"], tagged)
        switch_port.commands.append(
            {
                "action": action,
                "vif": port["id"],
                "network": port["network_id"],
                "refused": refused,
                "sent": sent,
                "landed": time.time(),
            }
        )
        del switch_port.commands[:-COMMANDS_KEPT]
        if hold:
            hold.statuses.append("refused" if refused else "done")
        return not refused
