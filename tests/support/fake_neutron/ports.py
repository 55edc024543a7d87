"""The port API: attributes, MACs, DHCP options and IP addresses."""

import re
import secrets

from tests.support.fake_neutron.binding import (
    HOST,
    PROFILE,
    VIF_DETAILS,
    VIF_TYPE,
    VNIC_TYPE,
    is_bound,
)
from tests.support.fake_neutron.resources import Resource, new_row, revised
from tests.support.fake_neutron.tables import RefusalError, bad_request

MAC = re.compile(r"([0-9a-f]{2}:){5}[0-9a-f]{2}")
DEFAULTS = {
    "name": "",
    "description": "",
    "admin_state_up": True,
    "device_id": "",
    "device_owner": "",
    "mac_address": None,
    "fixed_ips": [],
    "security_groups": [],
    "port_security_enabled": True,
    "allowed_address_pairs": [],
    "extra_dhcp_opts": [],
    HOST: "",
    PROFILE: {},
    VNIC_TYPE: "normal",
}
# Every such subnet gives a port an address.
AUTOMATIC_MODES = {"slaac", "dhcpv6-stateless"}
CREATE_ONLY = {"network_id", "project_id", "tenant_id"}
FILTERS = {
    *CREATE_ONLY,
    *("id", "name", "description", "status", "mac_address", "admin_state_up"),
    *("device_id", "device_owner", "revision_number", "ip_allocation", HOST),
}
UNBOUND = {VIF_TYPE: "unbound", VIF_DETAILS: {}, "status": "DOWN"}


def _merged_options(present, given):
    options = {(o["opt_name"], o["ip_version"]): o for o in present}
    for option in given or ():
        key = (option["opt_name"], int(option.get("ip_version", 4)))
        if option["opt_value"] is None:
            options.pop(key, None)
        else:
            options[key] = {**option, "ip_version": key[1]}
    return list(options.values())


class Ports(Resource):
    indexed = (
        "name",
        "description",
        "network_id",
        "mac_address",
        "device_id",
        "device_owner",
        HOST,
    )

    def check_filters(self, filters):
        if unknown := sorted(filters.keys() - FILTERS):
            raise bad_request(f"{unknown} is invalid attribute for filtering")

    def view(self, row):
        trunk = self.store.trunks.of_parent(row["id"])
        return {**row, "trunk_details": self.store.trunks.details(trunk)} if trunk else row

    def create(self, given):
        network = self.store.networks.find(given.get("network_id"))
        blank = new_row(
            {
                **DEFAULTS,
                **UNBOUND,
                "network_id": network["id"],
            }
        )
        given = {"mac_address": None, **given}
        row = {**blank, **self.changes(blank, given, CREATE_ONLY)}
        if "fixed_ips" in given:
            row["ip_allocation"] = "immediate" if row["fixed_ips"] else "none"
        elif self._is_routed(row) and not row[HOST]:
            row["ip_allocation"] = "deferred"
        else:
            row.update(ip_allocation="immediate", fixed_ips=self._any_ip(row))
        if row["fixed_ips"]:
            row["fixed_ips"] = [*row["fixed_ips"], *self._automatic_ips(row)]
        self.save(row)
        try:
            return self.store.binder.bind(row) if row[HOST] else row
        except RefusalError:
            if row["id"] in self.rows:
                self.delete(self.rows[row["id"]])
            raise

    def update(self, old, changes):
        rebinds = bool(changes.keys() & {HOST, PROFILE, VNIC_TYPE})
        if rebinds:
            changes.update(UNBOUND)
        waits_for_ip = old["ip_allocation"] == "deferred"
        if changes.get(HOST) and waits_for_ip and not old["fixed_ips"]:
            changes.setdefault("fixed_ips", self._any_ip({**old, **changes}))
        row = super().update(old, changes)
        if rebinds:
            self.store.binder.release(old, row)
        elif row[HOST] and is_bound(row):
            self.store.binder.touch(old, row)
        # Another request may have got in while the switch worked.
        now = self.rows.get(row["id"])
        if not now or any(now[key] != row[key] for key in (HOST, PROFILE, VNIC_TYPE, VIF_TYPE)):
            return row
        # Any update tries a failed binding again.
        if row[HOST] and (rebinds or row[VIF_TYPE] == "binding_failed"):
            return self.store.binder.bind(now)
        if rebinds and old["status"] == "ACTIVE":
            # The change of status is stored after the reply was built.
            self.save(revised(now, {}))
        return row

    def delete(self, row):
        self.store.trunks.check_unused(row["id"])
        super().delete(row)
        self.store.binder.forget(row)

    def changes(self, row, given, also_allowed=frozenset()):
        if unknown := sorted(given.keys() - DEFAULTS.keys() - also_allowed):
            raise bad_request(f"Unrecognized or read-only attributes {unknown}")
        wanted = dict(given)
        for key in wanted.keys() & {HOST, PROFILE}:
            wanted[key] = wanted[key] or DEFAULTS[key]
        if "mac_address" in given:
            wanted["mac_address"] = self._mac(row, given["mac_address"])
        if "extra_dhcp_opts" in given:
            wanted["extra_dhcp_opts"] = _merged_options(
                row["extra_dhcp_opts"], given["extra_dhcp_opts"]
            )
        if "fixed_ips" in given:
            wanted["fixed_ips"] = [
                self.store.subnets.grant(row["network_id"], wish) for wish in given["fixed_ips"]
            ]
        for group in given.get("security_groups") or ():
            self.store.security_groups.find(group)
        return super().changes(row, wanted)

    def _mac(self, row, wanted):
        if wanted is None:
            wanted = "fa:16:" + secrets.token_bytes(4).hex(":")
        mac = str(wanted).lower()
        if not MAC.fullmatch(mac):
            raise bad_request(f"'{wanted}' is not a valid MAC address.")
        if mac == row["mac_address"]:
            return mac
        if is_bound(row):
            raise RefusalError(409, "PortBound", f"Port {row['id']} is already bound.")
        network = row["network_id"]
        holders = self.having("mac_address", mac)
        if any(port["network_id"] == network for port in holders):
            raise RefusalError(
                409,
                "MacAddressInUse",
                f"The mac address {mac} is in use on network {network}.",
            )
        return mac

    def _is_routed(self, row):
        subnets = self.store.subnets.of_network(row["network_id"])
        return any(subnet["segment_id"] for subnet in subnets)

    def _any_ip(self, row):
        """An address of each IP version, from the segment that the binding names if it can."""
        subnets = self.store.subnets.of_network(row["network_id"])
        physnet = row[PROFILE].get("physical_network")
        near = [
            subnet
            for subnet in subnets
            if (segment := self.store.segments.rows.get(subnet["segment_id"]))
            and segment["physical_network"] == physnet
        ]
        chosen = {}
        for subnet in near or subnets:
            chosen.setdefault(subnet["ip_version"], subnet)
        return [self.store.subnets.allocate(subnet) for subnet in chosen.values()]

    def _automatic_ips(self, row):
        served = {ip["subnet_id"] for ip in row["fixed_ips"]}
        return [
            self.store.subnets.allocate(subnet)
            for subnet in self.store.subnets.of_network(row["network_id"])
            if subnet["ipv6_address_mode"] in AUTOMATIC_MODES and subnet["id"] not in served
        ]
