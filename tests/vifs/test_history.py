"""History and notifications."""

import datetime

import pytest
import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.model.records import HistoryEntry
from tests.support.http import eventually, query
from tests.support.vifs import mac_of

pytestmark = pytest.mark.every_database


def test_a_vifs_story_names_each_request(lab, api, live):
    node, vif = live("late:0.3"), lab.vif()
    replies = [lab.attach(node, vif), lab.detach(node, vif), lab.detach(node, vif)]
    attach, detach, again = (reply.headers["Openstack-Request-Id"] for reply in replies)
    story = [(e["action"], e["state"], e["request_id"]) for e in lab.history(vif=vif)]
    assert [line for line in story if line[0] != "event"] == [
        ("vif_state", "attaching", attach),
        ("vif_state", "binding", attach),
        ("attach", "active", attach),
        ("vif_state", "detaching", detach),
        ("detach", "detached", detach),
        ("refusal", None, again),
    ]
    assert [line[0] for line in story].count("event") == 1


def test_the_request_id_crosses_rpc_into_the_conductors_log(lab, service, live):
    reply = lab.attach(live("fail"), lab.vif())
    request_id = reply.headers["Openstack-Request-Id"]
    lines = [line for line in service.log().splitlines() if request_id in line]
    assert any("ironic_vif.conductor" in line for line in lines)


def test_history_is_found_by_address_and_at_ironics_route(lab, api):
    node, vif = lab.node(), lab.vif()
    mac = mac_of(api, lab.port(node))
    lab.attach(node, vif).ok()
    assert {entry["vif"] for entry in lab.history(address=mac.upper())} == {vif}
    assert len(api.get(f"/v1/nodes/{node}/history").ok()["history"]) == len(lab.history(node=node))


def test_a_follower_misses_nothing_while_many_write(lab, api, background):
    pairs = [(lab.node(), lab.vif()) for _ in range(12)]
    for node, _ in pairs:
        lab.port(node)
    lab.set_target(pairs[0][0], "tenant")
    start = cursor = lab.history(node=pairs[0][0])[-1]["cursor"]

    def churn(node, vif):
        for _ in range(3):
            lab.attach(node, vif).ok()
            lab.detach(node, vif).ok()

    writers = [background(churn, *pair) for pair in pairs]
    followed = []
    while True:
        done = all(writer.done() for writer in writers)
        page = api.get(query("/v1/history", after=cursor, timeout=0.2)).ok()
        followed += page["history"]
        cursor = page["cursor"]
        if done and not page["history"]:
            break
    assert [writer.result() for writer in writers] == [None] * len(pairs)
    assert followed == lab.history(after=start)[: len(followed)]
    ours = [entry["action"] for entry in followed if entry["vif"] in dict(pairs).values()]
    assert ours.count("attach") == ours.count("detach") == 3 * len(pairs)


@pytest.mark.servers
@pytest.mark.parametrize("database", ["mariadb", "postgresql"])
def test_cursors_have_no_gaps_where_row_ids_do(start_service, database):
    """SQLite leaves no such gaps: it takes back the ids of a transaction that fails."""
    service = start_service(database=database)
    node, ids = service.lab.node(), [1001, 1002, 1005, 1007, 1008, 1009, 5000]
    entries = [HistoryEntry(action="refusal", node_uuid=node, reason=str(id_)) for id_ in ids]
    engine = sa.create_engine(service.config["database"]["connection"])
    with engine.begin() as connection:
        rows = [{**schema.insert_values(entry), "id": int(entry.reason)} for entry in entries]
        connection.execute(schema.history.insert(), rows)
    engine.dispose()
    found = [(int(each["cursor"]), int(each["reason"])) for each in service.lab.history(node=node)]
    assert found == list(enumerate(ids, found[0][0]))


def test_old_entries_are_pruned_and_changes_are_notified(start_service):
    service = start_service({"oslo_messaging_notifications": {"driver": "log"}})
    lab = service.lab
    old, new = lab.node(), lab.node()
    lab.set_target(old, "tenant")
    lab.set_target(new, "tenant")
    eventually(lambda: "baremetal.vif.network_state" in service.log())
    engine = sa.create_engine(service.config["database"]["connection"])
    with engine.begin() as connection:
        aged = schema.history.update().where(schema.history.c.node_uuid == old)
        connection.execute(aged.values(created_at=datetime.datetime(2000, 1, 1)))
    engine.dispose()
    eventually(lambda: lab.history(node=old) == [])
    assert len(lab.history(node=new)) == 2
