"""Measured values, how they are taken from a process, and how they are printed."""

import contextlib
import dataclasses
import math
import statistics

import psutil

MB = 10**6


def number(value):
    """Three significant digits, and no exponent."""
    if value >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.3g}"


@dataclasses.dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, samples):
        samples = list(samples)
        return cls(statistics.median(samples), min(samples), max(samples))

    def __truediv__(self, other):
        """The range of a ratio runs from the worst pairing of repeats to the best."""
        return Spread(self.median / other.median, self.low / other.high, self.high / other.low)

    def __str__(self):
        if self.low == self.high:
            return number(self.median)
        return f"{number(self.median)} ({number(self.low)} to {number(self.high)})"


@dataclasses.dataclass(frozen=True)
class Figure:
    name: str
    ours: Spread
    ironic: Spread | None = None
    # How many times better than Ironic.
    ratio: Spread | None = None
    target: str = ""
    met: bool | None = None

    def __str__(self):
        parts = [f"{self.name}: {self.ours}"]
        if self.ironic:
            parts.append(f"Ironic {self.ironic}")
        if self.ratio:
            parts.append(f"ratio {self.ratio}")
        if self.target:
            parts.append(f"target {self.target}: {'met' if self.met else 'MISSED'}")
        return "; ".join(parts)


def _spread(samples):
    return Spread.of(samples if isinstance(samples, list) else [samples])


def figure(name, ours, ironic=None, *, at_most=None, at_least=None):
    """Each side is a number or a list of repeats. A target applies to the median of ours."""
    ours, ironic = _spread(ours), None if ironic is None else _spread(ironic)
    if at_most is not None:
        return Figure(name, ours, ironic, None, f"<= {number(at_most)}", ours.median <= at_most)
    if at_least is not None:
        return Figure(name, ours, ironic, None, f">= {number(at_least)}", ours.median >= at_least)
    return Figure(name, ours, ironic)


def comparison(name, ours, ironic, *, times=None, less_is_better=False):
    ours, ironic = _spread(ours), _spread(ironic)
    ratio = ironic / ours if less_is_better else ours / ironic
    if times is None:
        return Figure(name, ours, ironic, ratio)
    return Figure(name, ours, ironic, ratio, f"{times} times", ratio.median >= times)


def percentile(samples, share):
    ordered = sorted(samples)
    return ordered[math.ceil(share * len(ordered)) - 1]


def _of_each_process(service, read):
    for process in service.processes:
        for member in process.family():
            # A short-lived child may have ended since it was listed.
            with contextlib.suppress(psutil.NoSuchProcess):
                yield read(member)


def cpu_seconds(service):
    """Of the service's own processes; a database server and a broker are not counted."""
    return sum(_of_each_process(service, lambda member: sum(member.cpu_times()[:2])))


def memory_mb(service):
    """Resident memory. A page that processes share is counted once between them."""
    sizes = list(_of_each_process(service, psutil.Process.memory_full_info))
    return (sizes[0].rss if len(sizes) == 1 else sum(each.pss for each in sizes)) / MB
