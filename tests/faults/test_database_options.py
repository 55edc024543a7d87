"""The options in [database] do what the manual says."""

import concurrent.futures
import contextlib
import time

import pytest
import sqlalchemy as sa

from ironic_vif.db import migration
from tests.support import private_servers, processes, servers
from tests.support.http import eventually

SERVERS = [pytest.param(kind, marks=pytest.mark.servers) for kind in ("mariadb", "postgresql")]


def with_nothing_listening(kind):
    url = sa.make_url(servers.address(kind))
    return url.set(host="127.0.0.1", port=processes.free_port(), password="hush")


def dbsync(tmp_path, **options):
    path = processes.write_config(tmp_path / "test.conf", {"database": options})
    command = processes.command("ironic-vif-dbsync")
    return processes.attempt(command, "--config-file", path, timeout=60)


def execute(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


@pytest.mark.parametrize("kind", ["sqlite", *SERVERS])
def test_statements_are_logged_with_their_callers_and_without_their_values(start_service, kind):
    options = {"connection_debug": 50, "connection_trace": True}
    service = start_service({"database": options}, neutron=False, database=kind, mode="embedded")

    service.api.post("/v1/chassis", {"description": "not-for-the-log"}).ok()

    [line] = [line for line in service.log().splitlines() if "INSERT INTO chassis" in line]
    # On SQLite, the comments would break a migration.
    assert ("-- File: " in line) == (kind != "sqlite")
    assert "not-for-the-log" not in service.log()


@pytest.mark.parametrize("kind", ["mariadb", "postgresql"])
@pytest.mark.parametrize(("options", "tries"), [({}, 0), ({"max_retries": 3}, 3)])
def test_a_start_waits_for_the_server_only_if_asked(tmp_path, kind, options, tries):
    url = with_nothing_listening(kind).render_as_string(hide_password=False)

    done = dbsync(tmp_path, connection=url, retry_interval=0, **options)

    output = done.stdout + done.stderr
    assert (done.returncode, output.count("SQL connection failed")) == (1, tries)
    assert done.stderr.endswith("ironic-vif-dbsync: The database is not available.\n")
    assert "hush" not in output


@pytest.mark.servers
def test_the_api_never_waits_for_the_database(start_service):
    service = start_service(neutron=False, mode="split", database="mariadb")
    service.kill()
    url = with_nothing_listening("mariadb").render_as_string()
    service.config["database"].update(connection=url, max_retries=-1)

    service.start(wait=False)

    service.apis[0].wait_until(lambda: service.api.get("/v1").ok())
    assert service.api.get("/v1/nodes").error["code"] == "database_unavailable"
    eventually(lambda: "SQL connection failed" in service.conductors[0].log())
    assert service.conductors[0].running


@pytest.mark.parametrize("kind", SERVERS)
@pytest.mark.parametrize(("synchronous", "seen"), [(True, ["new"]), (False, [])])
def test_reads_go_to_the_replica_only_if_it_is_trusted(
    start_service, tmp_path, kind, synchronous, seen
):
    """The replica is a second database that never follows, so that answers tell the two apart."""
    with servers.database(kind) as replica:
        assert dbsync(tmp_path, connection=replica).returncode == 0
        options = {"slave_connection": replica, "synchronous_reader": synchronous}
        service = start_service(neutron=False, database=kind, mode="embedded")
        service.api.post("/v1/chassis", {"description": "new"}).ok()
        with contextlib.closing(service):
            service.stop()
            service.config["database"].update(options)
            service.start(wait=False)

            listed = eventually(lambda: service.api.get("/v1/chassis").ok())["chassis"]

    assert [each["description"] for each in listed] == seen


@pytest.mark.servers
@pytest.mark.parametrize(("retries", "status"), [(1, 503), (2, 201), (-1, 201)])
def test_a_deadlock_is_tried_again_as_often_as_asked(start_service, retries, status):
    config = {"database": {"db_max_retries": retries}}
    service = start_service(config, neutron=False, database="postgresql", mode="embedded")
    # A sequence outlives a rollback, so the first two inserts fail.
    execute(
        service.config["database"]["connection"],
        "CREATE SEQUENCE tries",
        """CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
           IF nextval('tries') <= 2 THEN
           RAISE deadlock_detected USING MESSAGE = 'deadlock detected';
           END IF; RETURN NEW; END $$""",
        "CREATE TRIGGER lose BEFORE INSERT ON chassis FOR EACH ROW EXECUTE FUNCTION lose()",
    )

    assert service.api.post("/v1/chassis", {}).status == status


@pytest.mark.servers
@pytest.mark.parametrize(
    ("kind", "scheme"), [("postgresql", "postgresql"), ("mariadb", "mysql"), ("mariadb", "mariadb")]
)
def test_a_url_with_no_driver_uses_that_of_the_extra(tmp_path, kind, scheme):
    with servers.database(kind) as url:
        done = dbsync(tmp_path, connection=f"{scheme}://{url.partition('://')[2]}")

    assert (done.returncode, done.stdout) == (0, f"{migration.head()}\n")


def test_a_missing_driver_is_named(tmp_path):
    done = dbsync(tmp_path, connection="postgresql+pg8000://127.0.0.1/none")

    assert (done.returncode, "ironic-vif[postgresql]" in done.stderr) == (1, True)


@pytest.mark.servers
@pytest.mark.parametrize("kind", ["mariadb", "postgresql"])
@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"username": "nobody_at_all", "password": "hush"}, "refuses this service's login"),
        ({"database": "none_at_all"}, "no such database"),
    ],
)
def test_a_refusal_is_not_called_an_outage(tmp_path, kind, wrong, cause):
    url = sa.make_url(servers.address(kind)).set(**wrong)

    done = dbsync(tmp_path, connection=url.render_as_string(hide_password=False))

    assert (done.returncode, cause in done.stderr.splitlines()[-1]) == (1, True)


@pytest.mark.servers
def test_a_deadlock_is_tried_again_with_a_mariadb_url(start_service):
    with servers.database("mariadb") as url:
        config = {"database": {"connection": url.replace("mysql+", "mariadb+")}}
        service = start_service(config, neutron=False, mode="embedded")
        execute(
            url,
            "CREATE SEQUENCE tries",
            """CREATE TRIGGER lose BEFORE INSERT ON chassis FOR EACH ROW
               IF NEXTVAL(tries) <= 2 THEN
               SIGNAL SQLSTATE '40001' SET MYSQL_ERRNO = 1213, MESSAGE_TEXT = 'Deadlock found';
               END IF""",
        )

        assert service.api.post("/v1/chassis", {}).status == 201
        service.kill()


@pytest.mark.servers
def test_a_write_that_fails_halfway_is_not_committed_by_the_next_on_its_connection(start_service):
    config = {"database": {"max_pool_size": 1, "max_overflow": 0}}
    service = start_service(config, neutron=False, database="mariadb", mode="embedded")
    lab = service.lab
    # History is the last thing that a transaction writes.
    execute(
        service.config["database"]["connection"],
        """CREATE TRIGGER refuse BEFORE INSERT ON history FOR EACH ROW
           IF NEW.vif_id = 'lost' THEN SIGNAL SQLSTATE '45000'; END IF""",
    )
    nodes = [lab.node(network_interface="standalone") for _ in range(2)]
    for node in nodes:
        lab.port(node)

    statuses = [lab.attach(*pair).status for pair in zip(nodes, ("lost", "kept"), strict=True)]

    assert (statuses, [lab.vifs(node) for node in nodes]) == ([503, 204], [[], ["kept"]])


@pytest.mark.servers
def test_connections_that_the_server_closed_as_idle_fail_no_request(start_service):
    config = {"database": {"connection_parameters": "init_command=SET+wait_timeout%3D1"}}
    service = start_service(config, neutron=False, database="mariadb", mode="embedded")
    made = []
    for _ in range(2):
        made.append(service.api.post("/v1/chassis", {}).ok()["uuid"])
        service.apis[0].pause()
        time.sleep(2)
        service.apis[0].resume()

    assert [each["uuid"] for each in service.api.get("/v1/chassis").ok()["chassis"]] == made
    assert "The database failed" not in service.log()


@pytest.mark.slow
def test_a_galera_member_that_lags_gives_no_old_answer(start_service, background):
    with private_servers.Galera() as galera:
        writer, reader = (
            start_service(
                {"DEFAULT": {"host": f"on-{member.port}"}, "database": {"connection": member.url}},
                neutron=False,
                mode="embedded",
            )
            for member in galera.members
        )
        with galera.lagging(galera.members[1]):
            node = writer.lab.node(network_interface="noop")
            read = background(reader.api.get, f"/v1/nodes/{node}")
            assert not concurrent.futures.wait([read], 1).done

        assert read.result().ok()["uuid"] == node
