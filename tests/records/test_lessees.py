"""Whose a VIF is."""

import sqlalchemy as sa

from ironic_vif.db import schema
from tests.records import stored
from tests.support.lab import fresh_name
from tests.support.vifs import ASYNC, event, patch, post_events


def test_a_vif_belongs_to_its_first_lessee_unless_it_was_leaving(service, lab):
    node = lab.live_node("eth0", "eth1", "eth2", network_interface="standalone")
    stays, leaves, later = (fresh_name() for _ in range(3))
    for vif in (stays, leaves):
        lab.attach(node, vif, ASYNC).ok()
        post_events(lab.api, event(vif))
    lab.detach(node, leaves, ASYNC).ok()

    patch(lab.api, f"/v1/nodes/{node}", lessee="acme").ok()
    lab.attach(node, later, ASYNC).ok()

    vifs = schema.attachments.c
    found = stored.execute(
        service, sa.select(vifs.vif_id, vifs.lessee).where(vifs.node_uuid == node)
    )
    assert dict(found) == {stays: "acme", leaves: None, later: "acme"}
