"""Keystone, with the users that the other peers need."""

import base64
import secrets
from datetime import UTC, datetime, timedelta

from tests.support import processes, servers
from tests.support.http import Client, query
from tests.support.lab import fresh_name
from tests.support.peers import environments

REGION = "RegionOne"
KEY_SECTIONS = ("fernet_tokens", "fernet_receipts", "credential")


class Keystone(processes.Managed):
    """Credentials are dicts of keystoneauth options, fit for a config file."""

    def __init__(self):
        super().__init__()
        self.port = processes.free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.admin = self._credentials("admin", "admin")
        # These are created by ``start``, and can be put in configs before.
        self.service_user = self._credentials("service", "service")
        self.notifier_user = self._credentials("notifier", "service")
        self.api = self.process = None

    def start(self):
        home = environments.install("keystone")
        directory = self.own_directory()
        config = self._write_config(directory)
        manage = [home / "bin" / "keystone-manage", "--config-file", config]
        processes.run(*manage, "db_sync")
        processes.run(
            *manage,
            "bootstrap",
            *("--bootstrap-region-id", REGION),
            *("--bootstrap-public-url", f"{self.url}/v3"),
            *("--bootstrap-internal-url", f"{self.url}/v3"),
            env={"OS_BOOTSTRAP_PASSWORD": self.admin["password"]},
        )
        self.process = processes.Process(
            "keystone",
            environments.wsgi_server(home, "keystone.wsgi.api", self.port, 4),
            directory,
            {"OS_KEYSTONE_CONFIG_DIR": str(directory)},
        )
        self.own_process(self.process)
        self.process.wait_until(lambda: Client(self.url).get("/v3").ok())
        self.api = self.client(self.url, self.admin, system=True)
        project = self._create("project", name="service", domain_id="default")
        self._create_user(self.service_user, project, ["service", "admin"])
        self._create_user(self.notifier_user, project, ["service"])
        return self

    def member(self):
        """Credentials of a new member of a new project."""
        credentials = self._credentials(fresh_name("user"), fresh_name())
        project = self._create("project", name=credentials["project_name"], domain_id="default")
        self._create_user(credentials, project, ["member"])
        return credentials

    def project_id(self, credentials):
        return self._find("project", credentials["project_name"])

    def client(self, url, credentials, system=False, **options):
        """A client of any service, with a token for these credentials."""
        domain = {"id": "default"}
        user = {
            "name": credentials["username"],
            "password": credentials["password"],
            "domain": domain,
        }
        project = {"name": credentials["project_name"], "domain": domain}
        auth = {
            "identity": {"methods": ["password"], "password": {"user": user}},
            "scope": {"system": {"all": True}} if system else {"project": project},
        }
        reply = Client(self.url).post("/v3/auth/tokens", {"auth": auth})
        reply.ok()
        token = reply.headers["X-Subject-Token"]
        return Client(url, headers={"X-Auth-Token": token}, **options)

    def brief_token(self, credentials, seconds):
        """A token that expires this soon, as its application credential does."""
        own = self.client(self.url, credentials)
        ends = datetime.now(UTC) + timedelta(seconds=seconds)
        wanted = {"name": fresh_name("brief"), "expires_at": f"{ends:%Y-%m-%dT%H:%M:%S}"}
        path = f"/v3/users/{self._find('user', credentials['username'])}/application_credentials"
        made = own.post(path, {"application_credential": wanted}).ok()["application_credential"]
        proof = {"id": made["id"], "secret": made["secret"]}
        identity = {"methods": ["application_credential"], "application_credential": proof}
        reply = Client(self.url).post("/v3/auth/tokens", {"auth": {"identity": identity}})
        reply.ok()
        return reply.headers["X-Subject-Token"]

    def unregister(self, service_type):
        path = query("/v3/services", type=service_type)
        for old in self.api.get(path).ok()["services"]:
            self.api.delete(f"/v3/services/{old['id']}").ok()

    def register(self, service_type, url):
        """Put an endpoint in the catalog, in place of any of that type."""
        self.unregister(service_type)
        service = self._create("service", type=service_type, name=service_type)
        for interface in ("public", "internal"):
            self._create(
                "endpoint",
                service_id=service,
                interface=interface,
                url=url,
                region_id=REGION,
            )

    def middleware_config(self):
        """The options of a service that checks tokens with this Keystone."""
        return {
            "DEFAULT": {"auth_strategy": "keystone"},
            "keystone_authtoken": {
                **self.service_user,
                "www_authenticate_uri": f"{self.url}/v3",
            },
        }

    def _credentials(self, user, project):
        return {
            "auth_type": "password",
            "auth_url": f"{self.url}/v3",
            "username": user,
            "password": secrets.token_hex(8),
            "project_name": project,
            "user_domain_id": "default",
            "project_domain_id": "default",
        }

    def _write_config(self, directory):
        keys = directory / "keys"
        keys.mkdir(mode=0o700)
        for name in "01":
            key = base64.urlsafe_b64encode(secrets.token_bytes(32))
            (keys / name).write_bytes(key)
        database = self.resources.enter_context(servers.database("mariadb"))
        config = {
            "database": {"connection": database},
            "identity": {"password_hash_rounds": 4},
            "token": {"expiration": 86400},
            # Safe, because a single process serves.
            "cache": {"enabled": True, "backend": "dogpile.cache.memory"},
            **{section: {"key_repository": keys} for section in KEY_SECTIONS},
        }
        return processes.write_config(directory / "keystone.conf", config)

    def _create(self, kind, **fields):
        return self.api.post(f"/v3/{kind}s", {kind: fields}).ok()[kind]["id"]

    def _find(self, kind, name):
        found = self.api.get(query(f"/v3/{kind}s", name=name)).ok()
        return found[f"{kind}s"][0]["id"]

    def _create_user(self, credentials, project, roles):
        user = self._create(
            "user",
            name=credentials["username"],
            password=credentials["password"],
            domain_id="default",
        )
        for name in roles:
            role = self._find("role", name)
            self.api.put(f"/v3/projects/{project}/users/{user}/roles/{role}").ok()
