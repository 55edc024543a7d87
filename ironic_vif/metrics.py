"""Prometheus metrics of the conductor's work. They count within one process."""

from prometheus_client import Counter, Histogram

BIND_SECONDS = Histogram(
    "ironic_vif_bind_seconds",
    "Time from asking for a binding until it is active",
    buckets=(0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 900),
)
SWITCH_WRITE_SECONDS = Histogram(
    "ironic_vif_switch_write_seconds",
    "Time that a switch took for one batch of changes",
    ["switch"],
    buckets=(0.01, 0.05, 0.25, 1, 2.5, 10, 30, 60),
)
EVENTS = Counter("ironic_vif_events", "Events received", ["result"])
NEUTRON_CALLS = Counter("ironic_vif_neutron_calls", "Requests to Neutron", ["method", "result"])
