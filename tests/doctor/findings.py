"""What the doctor says, on each of its ways out."""

import json
import re

from tests.support.http import Client


def failures(cli, *words):
    """By check and subject, the detail of each check that fails. Each must have a remedy."""
    done = cli("doctor", *words, "-f", "json")
    failed = [each for each in json.loads(done.stdout) if each["status"] == "failed"]
    assert done.returncode == (4 if failed else 0), done.stderr
    assert all(each["remedy"] for each in failed)
    found = {}
    for each in failed:
        name = " ".join(filter(None, (each["check"], each["subject"])))
        found[name] = f"{found.get(name, '')} {each['detail']}".strip()
    return found


def metrics(url):
    return Client(url).get("/metrics", headers={"Accept": "text/plain"}).text


def failing_in_metrics(url):
    pattern = r'^ironic_vif_check_failed\{check="(.*)",subject="(.*)"\} 1'
    return {" ".join(each).strip() for each in re.findall(pattern, metrics(url), re.MULTILINE)}
