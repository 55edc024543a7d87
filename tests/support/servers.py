"""Temporary databases and virtual hosts on servers that already run."""

import contextlib
import os
import secrets
import shlex
import shutil
import urllib.parse

import sqlalchemy

from tests.support import processes

DATABASES = ("sqlite", "mariadb", "postgresql")
_ADDRESSES = {
    "mariadb": "mysql+pymysql://root@127.0.0.1:3306/?charset=utf8mb4",
    "postgresql": "postgresql+psycopg2://postgres@127.0.0.1:5432/postgres",
    "rabbitmq": "rabbit://guest:guest@127.0.0.1:5672",
    "rabbitmqctl": "rabbitmqctl",
}


def address(server):
    """Where a server is; ``IRONIC_VIF_TEST_<SERVER>`` overrides it."""
    variable = f"IRONIC_VIF_TEST_{server.upper()}"
    return os.environ.get(variable, _ADDRESSES[server])


def _fresh_name():
    return f"ironic_vif_test_{secrets.token_hex(6)}"


def _administer(url, statement):
    engine = sqlalchemy.create_engine(
        url, isolation_level="AUTOCOMMIT", poolclass=sqlalchemy.NullPool
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(statement)


@contextlib.contextmanager
def database(kind):
    """Yield the URL of an empty database of one of ``DATABASES``."""
    if kind not in DATABASES:
        raise ValueError(f"database {kind!r} is not one of {DATABASES}")
    if kind == "sqlite":
        directory = processes.temporary_directory()
        try:
            yield f"sqlite:///{directory}/test.sqlite"
        finally:
            shutil.rmtree(directory)
        return
    server = sqlalchemy.make_url(address(kind))
    name = _fresh_name()
    create, drop = f"CREATE DATABASE {name}", f"DROP DATABASE {name}"
    if kind == "postgresql":
        create += " ENCODING 'UTF8' TEMPLATE template0"
        drop += " WITH (FORCE)"
    _administer(server, create)
    try:
        yield server.set(database=name).render_as_string(hide_password=False)
    finally:
        _administer(server, drop)


@contextlib.contextmanager
def virtual_host():
    """Yield the transport URL of an empty RabbitMQ virtual host."""
    control = shlex.split(address("rabbitmqctl"))
    broker = address("rabbitmq").rstrip("/")
    user = urllib.parse.urlsplit(broker).username
    name = _fresh_name()
    processes.run(*control, "add_vhost", name)
    try:
        processes.run(*control, "set_permissions", "-p", name, user, ".*", ".*", ".*")
        yield f"{broker}/{name}"
    finally:
        processes.run(*control, "delete_vhost", name)


def queues(transport_url, column="name"):
    """The names of the queues in a virtual host, or another of their properties."""
    control = shlex.split(address("rabbitmqctl"))
    name = transport_url.rpartition("/")[2]
    return processes.run(*control, "list_queues", "-s", "-p", name, column).split()
