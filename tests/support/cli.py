"""The installed `ironic-vif` client."""

import json

from tests.support import processes


class Cli:
    """Call it with a command's words. It gives the finished process, whatever its status."""

    def __init__(self, url, **env):
        self.env = {"OS_AUTH_TYPE": "none", "OS_ENDPOINT": url, **env}

    def __call__(self, *words, **options):
        done = processes.attempt(processes.command("ironic-vif"), *words, env=self.env, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def ok(self, *words, **options):
        done = self(*words, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def rows(self, *words):
        return json.loads(self(*words, "-f", "json").stdout)
