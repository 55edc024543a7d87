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
        self.pending = []

    def land(self, sent, tagged=()):
        """Carry out a command, unless it is marked as refused, and log it."""
        self.commands.append({**sent, "landed": time.time()})
        del self.commands[:-COMMANDS_KEPT]
        match None if sent["refused"] else sent["action"]:
            case "plug":
                self.untagged = sent["network"]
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
            "pending": [dict(sent) for sent in self.pending],
        }


def command(action, vif, network):
    return {
        "action": action,
        "vif": vif,
        "network": network,
        "refused": False,
        "lagged": False,
        "sent": time.time(),
    }


class Switches:
    """Every method runs under the store's lock, which a command gives up while it lags."""

    def __init__(self, store):
        self.store = store
        self.ports = collections.defaultdict(SwitchPort)
        self.faults = Faults()

    def send(self, action, links, port, tagged=(), again=False):
        """Send a command to each link in turn. False means that one refused it.

        ``again`` marks a plug that no change of the binding asked for.
        """
        about = f"{port['id']} {'again' if again else 'first'}"
        queue = [
            (switch_port_of(link), command(action, port["id"], port["network_id"]))
            for link in links
        ]
        for name, sent in queue:
            self.ports[name].pending.append(sent)
        refused = False
        for turn, (name, sent) in enumerate(queue):
            if not refused:
                rule = self.faults.pick(action, name, about, False)
                hold = self.faults.holds[rule["hold"]] if "hold" in rule else None
                if hold or "delay" in rule:
                    self._lag(rule.get("delay", 0), hold, queue[turn:])
                refused = sent["refused"] = bool(rule.get("refuse"))
                self.ports[name].land(sent, tagged)
                if hold:
                    hold.statuses.append("refused" if refused else "done")
            self.ports[name].pending.remove(sent)
        return not refused

    def _lag(self, seconds, hold, waiting):
        for _, sent in waiting:
            sent["lagged"] = True
        with self.store.unlocked():
            time.sleep(seconds)
            if hold:
                hold.released.wait()
