"""Short ways to send events and to look at VIFs, NICs and refusals."""

from tests.support.lab import fresh_mac

ASYNC = {"Prefer": "respond-async"}
# Short enough for a test to see a timeout, a poll and a sweep.
IMPATIENT = {
    "conductor": {"poll_interval": 0.2, "sweep_interval": 0.2},
    "neutron": {"timeout": 2},
}


def event(vif, name="bind_port", status="ACTIVE"):
    return {
        "event": f"network.{name}",
        "port_id": vif,
        "mac_address": fresh_mac(),
        "status": status,
    }


def post_events(api, *events):
    api.post("/v1/events", {"events": list(events)}).ok()


def refusal(reply):
    return reply.status, reply.error["code"]


def mac_of(api, port):
    return api.get(f"/v1/ports/{port}").ok()["address"]


def patch(api, path, **values):
    changes = [{"op": "add", "path": f"/{key}", "value": value} for key, value in values.items()]
    return api.patch(path, changes)


def record(api, vif):
    return api.get(f"/v1/vifs/{vif}").ok()


def actions(lab, **filters):
    return [entry["action"] for entry in lab.history(**filters)]


def conditions(vif):
    """The status of each condition in a VIF's view, by type."""
    return {each["type"]: each["status"] for each in vif["conditions"]}
