"""Small helpers that the API's tests share."""

import socket
import urllib.parse
import uuid


def new_id():
    return str(uuid.uuid4())


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def replace(path, value):
    return {"op": "replace", "path": path, "value": value}


def remove(path):
    return {"op": "remove", "path": path}


def provision(api, node, *verbs):
    for verb in verbs:
        api.put(f"/v1/nodes/{node}/states/provision", {"target": verb}).ok()


def every_page(api, path, name):
    items = []
    while path:
        page = api.get(path).ok()
        items += page[name]
        path = page.get("next")
    return items


def connect(url):
    address = urllib.parse.urlsplit(url)
    return socket.create_connection((address.hostname, address.port), timeout=30)


def exchange(url, data):
    """Send bytes as they are, and return all that comes back until the service closes."""
    with connect(url) as connection:
        connection.sendall(data)
        return connection.makefile("rb").read()
