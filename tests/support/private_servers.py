"""A broker and database servers of a test's own, which it may kill and pause."""

import contextlib
import os
import pathlib
import pwd
import shutil
import socket

import sqlalchemy

from tests.support import processes

# Debian keeps these out of PATH, behind wrappers that steer the system's own servers.
_PROGRAM_DIRECTORIES = ("lib/rabbitmq/bin", "lib/postgresql/*/bin", "sbin")


def _program(name):
    directories = [
        d for pattern in _PROGRAM_DIRECTORIES for d in pathlib.Path("/usr").glob(pattern)
    ]
    path = os.pathsep.join([*map(str, directories), os.environ["PATH"]])
    if found := shutil.which(name, path=path):
        return found
    raise RuntimeError(f"{name} is not installed")


class PrivateServer(processes.Managed):
    """Its ``url`` and its data outlive a restart of its ``process``."""

    def __init__(self):
        super().__init__()
        self.port = processes.free_port()
        self.directory = self.own_directory()
        self.process = None

    def start(self, wait=True):
        if self.process is None:
            self.process = self._prepare()
            self.resources.callback(self.process.kill)
        self.process.start()
        if wait:
            self.process.wait_until(self.is_ready)
        return self


class RabbitMQ(PrivateServer):
    @property
    def url(self):
        return f"rabbit://guest:guest@127.0.0.1:{self.port}/"

    @property
    def control_env(self):
        """With it, rabbitmqctl steers this broker."""
        programs = pathlib.Path(_program("rabbitmqctl")).parent
        return {**self.process.env, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def is_ready(self):
        # It opens its port last.
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _prepare(self):
        home = self.directory
        (home / "rabbitmq.conf").write_text(
            f"listeners.tcp.local = 127.0.0.1:{self.port}\nlog.file = false\nlog.console = true\n"
        )
        (home / "plugins").write_text("[].\n")
        env = {
            "HOME": str(home),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(processes.free_port()),
            "ERL_FLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            "RABBITMQ_CONF_ENV_FILE": str(home / "absent"),
            "RABBITMQ_CONFIG_FILE": str(home / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(home / "absent.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(home / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(home / "data"),
            "RABBITMQ_LOG_BASE": str(home),
            "RABBITMQ_NODENAME": f"private{self.port}@localhost",
            "RABBITMQ_DIST_PORT": str(processes.free_port()),
        }
        self.own_process(processes.Process("epmd", [_program("epmd")], home, env))
        return processes.Process("rabbitmq", [_program("rabbitmq-server")], home, env)


class _Database(PrivateServer):
    def is_ready(self):
        engine = sqlalchemy.create_engine(
            self.url, poolclass=sqlalchemy.NullPool, connect_args={"connect_timeout": 2}
        )
        try:
            engine.connect().close()
        except sqlalchemy.exc.OperationalError:
            return False
        return True


class MariaDB(_Database):
    @property
    def url(self):
        return f"mysql+pymysql://root@127.0.0.1:{self.port}/test"

    def _prepare(self):
        # Galera copies its state with rsync, which does not write as root.
        user = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        os.chown(self.directory, user.pw_uid, -1)
        common = [
            "--no-defaults",
            f"--datadir={self.directory / 'data'}",
            f"--user={user.pw_name}",
            "--innodb-log-file-size=16M",
        ]
        install = _program("mariadb-install-db")
        # As a distribution does. The test database comes with anonymous users, who hide others.
        processes.run(
            install, *common, "--auth-root-authentication-method=normal", "--skip-test-db"
        )
        (self.directory / "data/test").mkdir()
        os.chown(self.directory / "data/test", user.pw_uid, -1)
        argv = [
            *(_program("mariadbd"), *common, f"--port={self.port}", "--bind-address=127.0.0.1"),
            *(f"--socket={self.directory / 'socket'}", "--max-connections=500"),
        ]
        return processes.Process("mariadb", argv, self.directory)


class Galera(processes.Managed):
    """Two MariaDB ``members`` that both take writes."""

    def start(self):
        self.members = [self.resources.enter_context(MariaDB()) for _ in range(2)]
        first, second = self.members
        group = processes.free_port()
        for member, port, others in (
            (first, group, ""),
            (second, processes.free_port(), f"127.0.0.1:{group}"),
        ):
            member.process.stop()
            options = (
                f"gmcast.listen_addr=tcp://127.0.0.1:{port};"
                f"ist.recv_addr=127.0.0.1:{processes.free_port()};gcache.size=8M"
            )
            member.process.argv += [
                *("--wsrep-on=ON", "--binlog-format=ROW", "--innodb-autoinc-lock-mode=2"),
                "--wsrep-provider=/usr/lib/galera/libgalera_smm.so",
                f"--wsrep-provider-options={options}",
                f"--wsrep-cluster-address=gcomm://{others}",
                f"--wsrep-node-address=127.0.0.1:{port}",
                f"--wsrep-sst-receive-address=127.0.0.1:{processes.free_port()}",
            ]
            member.start()
        return self

    @contextlib.contextmanager
    def lagging(self, member):
        """The member applies no commit of the other meanwhile."""
        engine = sqlalchemy.create_engine(member.url, poolclass=sqlalchemy.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql("FLUSH TABLES WITH READ LOCK")
            yield


class PostgreSQL(_Database):
    @property
    def url(self):
        return f"postgresql+psycopg2://postgres@127.0.0.1:{self.port}/postgres"

    def start(self, wait=True):
        if self.process and not self.process.running:
            # A killed server leaves its lock file, which names a process that may not be reaped.
            (self.directory / "data/postmaster.pid").unlink(missing_ok=True)
        return super().start(wait)

    def _prepare(self):
        as_user = []
        if os.getuid() == 0:
            # PostgreSQL does not run as root.
            user = pwd.getpwnam("nobody")
            os.chown(self.directory, user.pw_uid, user.pw_gid)
            as_user = [
                "setpriv",
                f"--reuid={user.pw_uid}",
                f"--regid={user.pw_gid}",
                "--clear-groups",
            ]
        data = self.directory / "data"
        options = ("--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-sync")
        processes.run(*as_user, _program("initdb"), *options, data, cwd=self.directory)
        argv = [*as_user, _program("postgres"), "-D", data, "-p", self.port]
        argv += ["-h", "127.0.0.1", "-k", self.directory, "-N", 500]
        return processes.Process("postgresql", argv, self.directory)


DATABASES = {"mariadb": MariaDB, "postgresql": PostgreSQL}
