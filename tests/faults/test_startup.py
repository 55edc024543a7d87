"""The schema and the options are checked before anything is served."""

import alembic.autogenerate
import alembic.migration
import alembic.script
import pytest
import sqlalchemy as sa

from ironic_vif.db import migration, schema
from tests.support import processes, servers
from tests.support.service import DEPLOYMENT


@pytest.fixture
def database():
    with servers.database(DEPLOYMENT["database"]) as url:
        yield url


@pytest.fixture
def command(database, tmp_path):
    def run(program, *words, config=None):
        own = {"database": {"connection": database}, "api": {"port": processes.free_port()}}
        path = processes.write_config(tmp_path / "test.conf", processes.merge_config(own, config))
        return processes.attempt(
            processes.command(program), *words, "--config-file", path, timeout=60
        )

    return run


def connect(url):
    return sa.create_engine(url, poolclass=sa.NullPool).begin()


@pytest.mark.every_database
def test_the_migrations_make_the_tables_of_the_models(database, command):
    assert command("ironic-vif-dbsync").stdout == f"{migration.head()}\n"

    with connect(database) as connection:
        context = alembic.migration.MigrationContext.configure(connection)
        assert alembic.autogenerate.compare_metadata(context, schema.metadata) == []
    scripts = alembic.script.ScriptDirectory.from_config(migration.alembic_config())
    assert scripts.get_heads() == [migration.head()]


def test_a_schema_that_is_too_old_or_too_new_is_refused(database, command):
    assert "ironic-vif-dbsync upgrade" in command("ironic-vif-conductor").stderr

    command("ironic-vif-dbsync")
    with connect(database) as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))

    for words in (["ironic-vif-api"], ["ironic-vif-dbsync"], ["ironic-vif", "serve"]):
        done = command(*words)
        assert (done.returncode, "newer than this release" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ({"conductor": {"bind_timeout": "soon"}}, "bind_timeout"),
        ({"conductor": {"bind_timout": 5}}, "bind_timout"),
        ({"DEFAULT": {"default_network_interface": "neutron"}}, "default_network_interface"),
    ],
)
def test_a_wrong_option_is_named(command, config, name):
    done = command("ironic-vif", "serve", config=config)

    assert (done.returncode, name in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_the_production_example_has_only_known_options(database):
    """It gets as far as the schema, which this database lacks."""
    done = processes.attempt(
        processes.command("ironic-vif-conductor"),
        *("--config-file", processes.PROJECT_ROOT / "etc" / "ironic-vif.conf.production"),
        env={"OS_DATABASE__CONNECTION": database, "OS_DEFAULT__USE_JOURNAL": "false"},
    )

    assert "is not an option" not in done.stdout + done.stderr
    assert "has no schema" in done.stderr
