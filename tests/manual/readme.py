"""Runs the README's own lines."""

import json
import re
import subprocess
import textwrap

from tests.support.processes import PROJECT_ROOT


def shell_blocks():
    text = (PROJECT_ROOT / "README.rst").read_text()
    return [textwrap.dedent(b) for b in re.findall(r"code-block:: sh\n\n((?:   .*\n)+)", text)]


def run_first_vif(url):
    """The example's last answer, from the service at this URL."""
    (example,) = [block for block in shell_blocks() if "curl" in block]
    assert "http://127.0.0.1:6385" in example
    script = example.replace("http://127.0.0.1:6385", url)
    done = subprocess.run(["sh", "-ec", script], capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])
