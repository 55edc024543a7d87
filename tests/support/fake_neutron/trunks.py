"""Trunks: a parent port, and subports that its switch ports carry tagged."""

import threading

from tests.support.fake_neutron.binding import PROFILE, VIF_TYPE, VNIC_TYPE, is_bound, links_of
from tests.support.fake_neutron.resources import Resource, revised
from tests.support.fake_neutron.tables import RefusalError

SUBPORT_OWNER = "trunk:subport"
SUBPORT_KEYS = ("port_id", "segmentation_type", "segmentation_id")


class Trunks(Resource):
    indexed = ("name", "port_id")

    def __init__(self, kind, store):
        super().__init__(kind, store)
        self._trunk_of_subport = {}

    def of_parent(self, ident):
        return next(iter(self.having("port_id", ident)), None)

    def details(self, trunk):
        """The parent's ``trunk_details``."""
        ports = self.store.ports.rows
        return {
            "trunk_id": trunk["id"],
            "sub_ports": [
                {**subport, "mac_address": ports[subport["port_id"]]["mac_address"]}
                for subport in trunk["sub_ports"]
            ],
        }

    def tagged(self, parent):
        """The network of each VLAN tag that a plug of this port adds."""
        return self._networks(self._subports(parent["id"]))

    def check_unused(self, ident):
        if trunk := self.of_parent(ident):
            message = f"Port {ident} is the parent of trunk {trunk['id']}."
            raise RefusalError(409, "PortInUseAsTrunkParent", message)
        if trunk := self._trunk_of_subport.get(ident):
            message = f"Port {ident} is a subport of trunk {trunk}."
            raise RefusalError(409, "PortInUseAsSubPort", message)

    def create(self, given):
        parent = self.store.ports.find(given.get("port_id"))["id"]
        if self._is_used(parent):
            raise RefusalError(409, "ParentPortInUse", f"Port {parent} is in a trunk already.")
        subports = self._checked(parent, [], given.get("sub_ports", ()))
        row = super().create(
            {"admin_state_up": True, "status": "DOWN", **given, "sub_ports": subports}
        )
        # networking-generic-switch does not hear of these until the parent's next plug.
        self._adopt(row, subports)
        return row

    def delete(self, row):
        super().delete(row)
        self._disown(row["sub_ports"])

    def add_subports(self, row, given):
        added = self._checked(row["port_id"], row["sub_ports"], given)
        row = self.save(revised(row, {"sub_ports": [*row["sub_ports"], *added]}))
        self._adopt(row, added)
        parent = self.store.ports.rows[row["port_id"]]
        if links_of(parent) and self._tell_switch("tag", parent, added):
            self.report(parent["id"], added)
        return row

    def remove_subports(self, row, given):
        present = {subport["port_id"]: subport for subport in row["sub_ports"]}
        removed = []
        for ident in (subport["port_id"] for subport in given):
            if ident not in present:
                raise RefusalError(404, "SubPortNotFound", f"Port {ident} is not in the trunk.")
            removed.append(present.pop(ident))
        row = self.save(revised(row, {"sub_ports": list(present.values())}))
        self._disown(removed)
        self._tell_switch("untag", self.store.ports.rows[row["port_id"]], removed)
        return row

    def report(self, parent_id, subports=None):
        """Have these subports, or all, turn ACTIVE as soon as the driver is set to."""
        delay = self.store.config["subport_delay"]
        subports = self._subports(parent_id) if subports is None else subports
        if delay is None or not subports:
            return
        if delay:
            timer = threading.Timer(delay, self._activate_later, (parent_id, subports))
            timer.daemon = True
            timer.start()
        else:
            self._activate(parent_id, subports)

    def _subports(self, parent_id):
        trunk = self.of_parent(parent_id)
        return trunk["sub_ports"] if trunk else []

    def _activate_later(self, parent_id, subports):
        with self.store.lock:
            parent = self.store.ports.rows.get(parent_id)
            if parent and is_bound(parent):
                self._activate(parent_id, subports)

    def _activate(self, parent_id, subports):
        for subport in self._subports(parent_id):
            if subport in subports:
                self.store.binder.set_status(subport["port_id"], "ACTIVE")

    def _tell_switch(self, action, parent, subports):
        """Neutron only logs a refusal."""
        return self.store.switches.send(action, links_of(parent), parent, self._networks(subports))

    def _networks(self, subports):
        ports = self.store.ports.rows
        return {s["segmentation_id"]: ports[s["port_id"]]["network_id"] for s in subports}

    def _is_used(self, ident):
        return ident in self._trunk_of_subport or self.of_parent(ident)

    def _checked(self, parent, present, given):
        subports = list(present)
        for wish in given:
            ident = self.store.ports.find(wish["port_id"])["id"]
            if ident == parent:
                raise RefusalError(409, "ParentPortInUse", f"Port {ident} is the parent.")
            if self._is_used(ident):
                raise RefusalError(409, "TrunkPortInUse", f"Port {ident} is in a trunk already.")
            if any(wish["segmentation_id"] == other["segmentation_id"] for other in subports):
                raise RefusalError(409, "DuplicateSubPort", "The trunk has that tag already.")
            subports.append({key: wish[key] for key in SUBPORT_KEYS})
        return subports[len(present) :]

    def _adopt(self, trunk, subports):
        parent = self.store.ports.rows[trunk["port_id"]]
        for subport in subports:
            self._trunk_of_subport[subport["port_id"]] = trunk["id"]
            # OVN's trunk driver leaves the trunks of bare-metal ports alone.
            if self.store.config["ovn"] and parent[VNIC_TYPE] != "baremetal":
                profile = {"parent_name": parent["id"], "tag": subport["segmentation_id"]}
                self._mark(subport, SUBPORT_OWNER, "ovs", profile)

    def _disown(self, subports):
        for subport in subports:
            del self._trunk_of_subport[subport["port_id"]]
            if self.store.ports.rows[subport["port_id"]]["device_owner"] == SUBPORT_OWNER:
                self._mark(subport, "", "unbound", {})

    def _mark(self, subport, owner, vif_type, profile):
        ports = self.store.ports
        marks = {"device_owner": owner, VIF_TYPE: vif_type, PROFILE: profile}
        ports.save(revised(ports.rows[subport["port_id"]], marks))
