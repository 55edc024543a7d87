"""Run our own commands in forks of a process that has done their imports.

Importing takes most of a command's start, and the suite starts hundreds. A fork is still a process
of its own that runs the installed entry point, and it can be signalled like any other.
"""

import multiprocessing
import os
import pathlib
import pkgutil
import subprocess
import sys
from importlib import metadata

# In this variable, a function that a fork calls first, and after a space any argument for it.
HOOK = "IRONIC_VIF_TEST_HOOK"
_SERVER = multiprocessing.get_context("forkserver")
# By their path, the commands that run in forks.
_OURS = {}


def enable():
    """Until this is called, each command gets a new interpreter, as a benchmark needs."""
    entry_points = metadata.distribution("ironic-vif").entry_points
    for script in entry_points.select(group="console_scripts"):
        _OURS[str(pathlib.Path(sys.executable).with_name(script.name))] = script
    commands = [each.module for each in entry_points.select(group="openstack.ironic_vif.v1")]
    formatters = [each.module for each in metadata.entry_points(group="cliff.formatter.list")]
    _SERVER.set_forkserver_preload(
        [
            "pytest",
            "ironic_vif.cmd.serve",
            "ironic_vif.client.app",
            *commands,
            *formatters,
            __name__,
        ]
    )


def can_run(argv, env):
    """``env`` holds the added variables. Most of those for Python itself need a new interpreter."""
    names = set(env or ()) - {"PYTHONPATH"}
    return argv[0] in _OURS and not any(name.startswith("PYTHON") for name in names)


class Fork:
    """As much of ``subprocess.Popen`` as the harness uses. The streams are paths."""

    def __init__(self, argv, stdin, stdout, stderr, cwd, env):
        self._argv = argv
        arguments = _OURS[argv[0]], argv, (stdin, stdout, stderr), cwd, env
        self._process = _SERVER.Process(target=_run, args=arguments)
        self._process.start()
        self.pid = self._process.pid
        self.terminate, self.kill = self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self._argv, timeout)
        return self.poll()


def _run(script, argv, streams, cwd, env):
    for number, path in enumerate(streams):
        flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND if number else os.O_RDONLY
        os.dup2(os.open(path, flags), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout.reconfigure(line_buffering=True)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = argv
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    if HOOK in env:
        function, *arguments = env[HOOK].split(maxsplit=1)
        pkgutil.resolve_name(function)(*arguments)
    sys.exit(script.load()())
