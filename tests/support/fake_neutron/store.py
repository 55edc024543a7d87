"""Neutron's REST conventions over the tables."""

import contextlib
import json
import re
import threading
import urllib.parse

from tests.support.fake_neutron import resources
from tests.support.fake_neutron.binding import Binder
from tests.support.fake_neutron.notifier import Notifier
from tests.support.fake_neutron.ports import Ports
from tests.support.fake_neutron.switch import Switches
from tests.support.fake_neutron.tables import RefusalError, bad_request
from tests.support.fake_neutron.trunks import Trunks

DEFAULT_CONFIG = {
    # The root URL that events go to, and whether they are sent.
    "notify": None,
    "events": True,
    "notify_headers": {},
    # Seconds of silence after each batch. Neutron's is 2.
    "batch_interval": 0,
    # Hold each write's reply until its events have been answered.
    "event_first": False,
    # Seconds that a bind takes: for all, and by the link's port_id.
    "bind_delay": 0,
    "port_delays": {},
    # Spend that time inside the request, not after it.
    "bind_in_put": False,
    # The port_ids that no driver binds, besides "fail...".
    "refused_ports": [],
    # Seconds from a plug until the trunk's subports are ACTIVE. None is never.
    "subport_delay": 0,
    # As with OVN, a disabled port goes DOWN, and the subports of a "normal" parent get an owner.
    "ovn": False,
    # Without OVN's gateway chassis, every bound port is DOWN though its switch is plugged.
    "gateway": True,
    # Leave out what Neutron shows only to an admin: provider fields and segments.
    "hide_provider": False,
    "lacks_extensions": [],
    # Neutron's pagination_max_limit.
    "page_size": None,
    # More network ids that no host may share with another network.
    "service_networks": [],
    # Seconds after which a proxy answers 504, while the request goes on.
    "proxy_timeout": None,
    # Close every connection without an answer.
    "outage": False,
}


def _narrow(row, fields):
    return {k: row[k] for k in fields if k in row} if fields else row


def _check_revision(row, if_match):
    if if_match is None:
        return
    wanted = re.fullmatch(r"revision_number=(\d+)", if_match)
    if not wanted:
        raise bad_request("Revision number etag must be revision_number=<int>")
    if int(wanted[1]) != row["revision_number"]:
        raise RefusalError(
            412,
            "RevisionNumberConstraintFailed",
            f"Constrained to {wanted[1]}, but current revision is {row['revision_number']}",
        )


class Store:
    def __init__(self, base_url):
        self.base_url = base_url
        self.lock = threading.Lock()
        self.config = dict(DEFAULT_CONFIG)
        self.notifier = Notifier(self)
        self.switches = Switches(self)
        self.binder = Binder(self)
        self.networks = resources.Networks("Network", self)
        self.segments = resources.Segments("Segment", self)
        self.subnets = resources.Subnets("Subnet", self)
        self.security_groups = resources.Resource("SecurityGroup", self)
        self.ports = Ports("Port", self)
        self.trunks = Trunks("Trunk", self)
        self.tables = {
            "networks": self.networks,
            "segments": self.segments,
            "subnets": self.subnets,
            "security_groups": self.security_groups,
            "ports": self.ports,
            "trunks": self.trunks,
        }
        for name, ident in resources.SERVICE_NETWORK_IDS.items():
            self.networks.create({"id": ident, "name": name})

    @contextlib.contextmanager
    def unlocked(self):
        """Let other requests in, for one that holds the lock and must wait."""
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()

    def configure(self, config):
        before, self.config = self.config, config
        if before["gateway"] != config["gateway"]:
            self.binder.gateway_changed()

    def handle(self, method, parts, query, text, if_match):
        """Answer a request below /v2.0 with a status and a body."""
        plural = parts[0].replace("-", "_")
        if plural not in self.tables or plural[:-1] in self.config["lacks_extensions"]:
            raise RefusalError(404, "HTTPNotFound")
        table, singular = self.tables[plural], plural[:-1]
        fields = query.get("fields")
        with self.lock:
            match method, parts[1:]:
                case "GET", rest if table is self.segments and self.config["hide_provider"]:
                    if rest:
                        raise RefusalError(404, "HTTPNotFound")
                    return 200, {plural: []}
                case "GET", []:
                    return 200, self._list(plural, query)
                case "POST", []:
                    return 201, self._create(plural, json.loads(text))
                case "GET", [ident]:
                    row = table.find(ident)
                case "PUT", [ident]:
                    given = dict(json.loads(text)[singular])
                    row = table.find(ident)
                    changes = table.changes(row, given)
                    # Neutron checks the condition only when it writes.
                    if changes:
                        _check_revision(row, if_match)
                    row = table.update(row, changes)
                case "DELETE", [ident]:
                    _check_revision(table.find(ident), if_match)
                    table.delete(table.find(ident))
                    return 204, None
                case "PUT", [ident, "add_subports"] if table is self.trunks:
                    return 200, table.add_subports(table.find(ident), json.loads(text)["sub_ports"])
                case "PUT", [ident, "remove_subports"] if table is self.trunks:
                    given = json.loads(text)["sub_ports"]
                    return 200, table.remove_subports(table.find(ident), given)
                case _, [_, _, *_]:
                    raise RefusalError(404, "HTTPNotFound")
                case _:
                    raise RefusalError(405, "HTTPMethodNotAllowed")
            return 200, {singular: _narrow(table.view(row), fields)}

    def _create(self, plural, body):
        table, singular = self.tables[plural], plural[:-1]
        bulk = plural in body
        rows = []
        try:
            for given in body[plural] if bulk else [body[singular]]:
                if "id" in given:
                    raise bad_request("Attribute 'id' not allowed in POST")
                rows.append(table.view(table.create(given)))
        except RefusalError:
            for row in rows:
                table.delete(row)
            raise
        return {plural: rows} if bulk else {singular: rows[0]}

    def _list(self, plural, query):
        table, filters = self.tables[plural], dict(query)
        fields = filters.pop("fields", None)
        limit = int(filters.pop("limit", [0])[0]) or self.config["page_size"]
        marker = filters.pop("marker", [""])[0]
        for ignored in ("sort_key", "sort_dir"):
            filters.pop(ignored, None)
        if limit and marker:
            table.find(marker)
        table.check_filters(filters)
        rows = table.select(filters, marker if limit else "", limit)
        body = {plural: [_narrow(table.view(row), fields) for row in rows]}
        if limit:
            body[f"{plural}_links"] = []
        if len(rows) == limit:
            following = urllib.parse.urlencode({**query, "marker": rows[-1]["id"]}, doseq=True)
            href = f"{self.base_url}{plural.replace('_', '-')}?{following}"
            body[f"{plural}_links"].append({"rel": "next", "href": href})
        return body
