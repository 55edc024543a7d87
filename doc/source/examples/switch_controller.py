"""A controller for standalone nodes. Usage: switch_controller.py URL"""

import http.client
import json
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

# An event needs a MAC address, and a bond may have none.
NO_MAC = "00:00:00:00:00:00"


def call(path, body=None):
    request = urllib.request.Request(
        f"{sys.argv[1]}/v1/{path}",
        body and json.dumps(body).encode(),
        {"Content-Type": "application/json", "X-OpenStack-Ironic-API-Version": "latest"},
    )
    try:
        with urllib.request.urlopen(request, timeout=90) as reply:
            return json.loads(reply.read() or "null")
    except urllib.error.HTTPError as error:
        if error.code == 404:
            return None
        raise


def configure_switch(link, vlan, tagged, on):
    """Talk to your switch here. It must be safe to repeat, and leave the port's other VLANs."""
    change = f"{'add' if on else 'remove'} {'tagged' if tagged else 'untagged'} VLAN {vlan}"
    print(f"{link.get('switch_info')} {link.get('port_id')}: {change}", flush=True)


def serve(node, vif_id):
    # An entry may be old, so act on what the VIF needs now. Other nodes may have its id too.
    vif = call(f"nodes/{node}/vifs/{urllib.parse.quote(vif_id, safe='')}")
    state = vif and vif["state"]
    if state == "binding":
        name, status = "network.bind_port", "ACTIVE"
    elif state in ("unbinding", "detaching"):
        name, status = "network.unbind_port", "DOWN"
    else:
        return
    vlan = vif["vif"].get("vlan", 1) if vif["purpose"] == "tenant" else 4000
    # After a NIC is recabled these are still the old switch ports, until they are reported clear.
    for link in vif["links"]:
        configure_switch(link, vlan, vif["tagged"], on=state == "binding")
    event = {
        "event": name,
        "status": status,
        "port_id": vif_id,
        "mac_address": vif["address"] or NO_MAC,
        # If something else was asked for meanwhile, this event is ignored.
        "generation": vif["generation"],
    }
    call("events", {"events": [event]})


cursor = 0
while True:
    try:
        page = call(f"history?after={cursor}&timeout=60")
        for entry in page["history"]:
            if entry["vif"] and entry["state"] in ("binding", "unbinding", "detaching"):
                serve(entry["node_uuid"], entry["vif"])
        cursor = page["cursor"]
    except (OSError, http.client.HTTPException) as error:
        # The cursor has not moved, so the same entries come again when the service is back.
        print(f"Trying again after: {error}", file=sys.stderr)
        if getattr(error, "code", None) == 410:
            # A backup was restored, so start over. Compare your switches with GET /v1/vifs here.
            cursor = 0
        time.sleep(1)
