"""A controller for standalone nodes. Usage: switch_controller.py URL"""

import json
import sys
import urllib.error
import urllib.request


def call(path, body=None):
    request = urllib.request.Request(
        f"{sys.argv[1]}/v1/{path}",
        body and json.dumps(body).encode(),
        {"Content-Type": "application/json", "X-OpenStack-Ironic-API-Version": "latest"},
    )
    with urllib.request.urlopen(request) as reply:
        return json.loads(reply.read() or "null")


def configure_switch(link, vlan):
    """Talk to your switch here. A VLAN of None shuts the port."""
    print(f"{link.get('switch_info')} {link.get('port_id')}: VLAN {vlan}", flush=True)


def serve(vif_id):
    # An entry may be old, so act on what the VIF needs now.
    vif = call(f"vifs/{vif_id}")
    if vif["state"] == "binding":
        name, status = "network.bind_port", "ACTIVE"
        vlan = vif["vif"].get("vlan", 1) if vif["purpose"] == "tenant" else 4000
    elif vif["state"] in ("unbinding", "detaching"):
        name, status, vlan = "network.unbind_port", "DOWN", None
    else:
        return
    if vif["port_uuid"]:
        ports = [call(f"ports/{vif['port_uuid']}")]
    else:
        ports = call(f"portgroups/{vif['portgroup_uuid']}/ports/detail")["ports"]
    for port in ports:
        configure_switch(port["local_link_connection"], vlan)
    event = {"event": name, "port_id": vif_id, "mac_address": ports[0]["address"], "status": status}
    call("events", {"events": [event]})


cursor = 0
while True:
    page = call(f"history?after={cursor}&timeout=60")
    for entry in page["history"]:
        if entry["state"] in ("binding", "unbinding", "detaching"):
            try:
                serve(entry["vif"])
            except urllib.error.HTTPError as error:
                if error.code != 404:
                    raise
    cursor = page["cursor"]
