"""Counts the calls, and decides which of them go wrong."""

import collections
import threading

RECENT_CALLS = 2000


class Faults:
    """A rule is a dict; ``FakeNeutron.fail`` describes its keys."""

    def __init__(self):
        self.rules = []
        self.total = self.connections = 0
        self.recent = collections.deque(maxlen=RECENT_CALLS)
        self.holds = collections.defaultdict(Hold)
        self.lock = threading.Lock()

    def reset_calls(self):
        self.total = self.connections = 0
        self.recent.clear()

    def pick(self, method, target, text, new_connection):
        """Record a call, and return the rule that applies, or an empty one."""
        with self.lock:
            self.total += 1
            self.connections += new_connection
            self.recent.append(f"{method} {target} {text}".strip())
            for rule in self.rules:
                if not (
                    rule.get("method", method) == method
                    and rule.get("path", "") in target
                    and rule.get("body", "") in text
                    and rule.get("times", 1) > 0
                ):
                    continue
                if rule.get("skip", 0) > 0:
                    rule["skip"] -= 1
                    continue
                rule["times"] = rule.get("times", 1) - 1
                if "hold" in rule:
                    self.holds[rule["hold"]].arrived += 1
                return rule
        return {}


class Hold:
    """Requests that wait for a release, and the statuses they then got."""

    def __init__(self):
        self.arrived = 0
        self.released = threading.Event()
        self.statuses = []
