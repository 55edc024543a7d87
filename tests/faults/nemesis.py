"""The faults of a campaign. Each comes to its end, and several may overlap."""

import collections
import contextlib
import functools
import threading
import time

# Pauses straddle the lease's 8 s and the 5 s after which an API counts conductors as gone.
SECONDS = [0.3, 1, 1, 2, 3, 6, 10]
NEUTRON_TIMEOUT = 2


class Nemesis:
    def __init__(self, service, neutron, servers):
        """``servers`` maps a name to a private server. With none, only Neutron fails."""
        self._service, self._neutron, self._servers = service, neutron, servers
        self._lock = threading.Lock()
        self._afflicted = set()
        self.counts = collections.Counter()
        bad_answers = {
            "Neutron fails": {"status": 500},
            "Neutron fails after the change": {"status": 504, "apply": True},
            "Neutron loses requests": {"drop": True},
            "Neutron loses replies": {"drop": True, "apply": True},
        }
        self._faults = {
            **{
                name: (2, functools.partial(self._misanswer, rule))
                for name, rule in bad_answers.items()
            },
            "Neutron hangs, then acts": (4, self._hang),
            "Neutron is out": (1, self._outage),
            "Neutron sends no events": (1, self._silence),
        }
        kinds = {"conductor": (service.conductors, 4), "API": (service.apis, 2)} if servers else {}
        kinds.update({name: ([server.process], 1) for name, server in servers.items()})
        for name, (processes, weight) in kinds.items():
            for verb, act in (("killed", self._kill), ("paused", self._pause)):
                self._faults[f"{name} {verb}"] = weight, functools.partial(act, processes)
        if servers:
            self._faults["conductor stopped"] = 1, functools.partial(self._stop, service.conductors)

    def strikes(self, chance, count):
        """Every kind once, as far as the count allows, and the rest by weight."""
        names = list(self._faults)
        weights = [weight for weight, _ in self._faults.values()]
        chosen = (names + chance.choices(names, weights, k=count))[:count]
        chance.shuffle(chosen)
        return chosen

    def strike(self, name, chance):
        self._faults[name][1](chance)
        with self._lock:
            self.counts[name] += 1

    def supervise(self):
        """As systemd would: a conductor that starts while the database is away exits."""
        with self._lock:
            for process in set(self._service.processes) - self._afflicted:
                process.start()

    @contextlib.contextmanager
    def _one_of(self, processes, chance):
        while True:
            with self._lock:
                if free := [each for each in processes if each not in self._afflicted]:
                    self._afflicted.add(victim := chance.choice(free))
                    break
            time.sleep(0.1)
        yield victim
        with self._lock:
            self._afflicted.remove(victim)

    def _kill(self, processes, chance):
        with self._one_of(processes, chance) as victim:
            victim.kill()
            time.sleep(chance.choice(SECONDS))
            server = next((s for s in self._servers.values() if s.process is victim), victim)
            server.start()

    def _stop(self, processes, chance):
        with self._one_of(processes, chance) as victim:
            victim.stop()

    def _pause(self, processes, chance):
        with self._one_of(processes, chance) as victim:
            victim.pause()
            time.sleep(chance.choice(SECONDS))
            victim.resume()

    def _misanswer(self, rule, chance):
        method = chance.choice([None, "PUT", "PUT", "POST", "DELETE"])
        self._neutron.fail(method, "/ports", times=chance.randint(1, 20), **rule)

    def _hang(self, chance):
        held = self._neutron.hold(chance.choice([None, "PUT", "PUT", "POST"]), "/ports", times=4)
        time.sleep(NEUTRON_TIMEOUT + chance.uniform(0.5, 4))
        held.release()

    def _outage(self, chance):
        with self._neutron.outage():
            time.sleep(chance.choice(SECONDS) / 2)

    def _silence(self, chance):
        self._neutron.configure(events=False)
        time.sleep(chance.choice(SECONDS) / 2)
        self._neutron.configure(events=True)
