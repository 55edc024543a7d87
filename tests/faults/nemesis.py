"""The faults of a campaign. Each comes to its end, and several may overlap."""

import collections
import contextlib
import functools
import threading
import time

from tests.faults.switches import FaultySwitch

# Pauses straddle the lease's 8 s and the 5 s after which an API counts conductors as gone.
SECONDS = [0.3, 1, 1, 2, 3, 6, 10]
NEUTRON_TIMEOUT = 2
SWITCH_TIMEOUT = 1
# The default. A write that takes longer than this is outside the promises.
LATE_WRITE_TIMEOUT = 5 * SWITCH_TIMEOUT
LONGEST_LAG = LATE_WRITE_TIMEOUT - 1.5
PROXY_TIMEOUT = 0.3
SWITCH_FAULTS = {
    "a managed switch hangs": (2, FaultySwitch.hang),
    "a managed switch refuses": (2, FaultySwitch.refuse),
    "a managed switch hangs up in mid-change": (2, FaultySwitch.hang_up),
    "a managed switch is out": (1, FaultySwitch.go_out),
    "a managed switch reboots empty": (1, FaultySwitch.reboot),
}


class Nemesis:
    def __init__(self, service, neutron, switches, servers, only=None):
        """``servers`` maps a name to a private server. With none, no process fails.

        ``only`` names the kinds of fault to use.
        """
        self._service, self._neutron, self._servers = service, neutron, servers
        self._lock = threading.Lock()
        self._afflicted = set()
        # One fault at a time delays requests, so that no lags add up to more than the longest.
        self._delaying = threading.Lock()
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
            "Neutron hangs, then acts": (2, self._hang),
            "Neutron hangs behind a proxy": (3, functools.partial(self._hang, proxy=True)),
            "Neutron's switch lags": (3, self._lag),
            "Neutron's switch lags behind a proxy": (4, functools.partial(self._lag, proxy=True)),
            "Neutron's switch refuses": (2, self._refuse),
            "Neutron is out": (1, self._outage),
            "Neutron sends no events": (1, self._silence),
        }
        for name, (weight, fault) in SWITCH_FAULTS.items() if switches else ():
            self._faults[name] = weight, functools.partial(self._on_one_of, switches, fault)
        kinds = {"conductor": (service.conductors, 4), "API": (service.apis, 2)} if servers else {}
        kinds.update({name: ([server.process], 1) for name, server in servers.items()})
        for name, (processes, weight) in kinds.items():
            for verb, act in (("killed", self._kill), ("paused", self._pause)):
                fault = functools.partial(act, processes)
                self._faults[f"{name} {verb}"] = weight, fault
        if servers:
            stop = functools.partial(self._stop, service.conductors)
            self._faults["conductor stopped"] = 1, stop
        if only:
            self._faults = {name: self._faults[name] for name in only}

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

    @contextlib.contextmanager
    def _slow(self, proxy):
        with self._delaying:
            self._neutron.configure(proxy_timeout=PROXY_TIMEOUT if proxy else None)
            yield
            self._neutron.configure(proxy_timeout=None)

    def _on_one_of(self, switches, fault, chance):
        with self._one_of(switches, chance) as victim:
            fault(victim, chance)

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

    def _hang(self, chance, proxy=False):
        method = chance.choice([None, "PUT", "PUT", "POST"])
        with self._slow(proxy):
            held = self._neutron.hold(method, "/ports", times=4)
            time.sleep(chance.uniform(NEUTRON_TIMEOUT, LATE_WRITE_TIMEOUT + 2))
            held.release()

    def _lag(self, chance, proxy=False):
        """Only some commands lag, so later ones overtake them if the service sends any."""
        switch = self._neutron.switch
        with self._slow(proxy):
            # A plug that a tenant's own update repeats is nothing that the service can await.
            held = [switch.hold(None, each, body="first", times=4) for each in ("plug", "unplug")]
            time.sleep(chance.uniform(SWITCH_TIMEOUT + 1, LONGEST_LAG))
            for each in held:
                each.release()

    def _refuse(self, chance):
        """Neutron hides a refused unplug, so nothing could be asked of the service after one."""
        self._neutron.switch.refuse(None, "plug", body="first", times=chance.randint(1, 3))

    def _outage(self, chance):
        with self._neutron.outage():
            time.sleep(chance.choice(SECONDS) / 2)

    def _silence(self, chance):
        self._neutron.configure(events=False)
        time.sleep(chance.choice(SECONDS) / 2)
        self._neutron.configure(events=True)
