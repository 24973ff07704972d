"""A real Prometheus on loopback, and its promtool."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
import urllib3
import yaml

from tests.servers.programs import binary
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process

needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from Debian's prometheus")


def selector(name, labels):
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def check_with_promtool(folder, rule_groups, test, **settings):
    (folder / "rules.yaml").write_text(yaml.safe_dump({"groups": rule_groups}))
    (folder / "test.yaml").write_text(yaml.safe_dump({"rule_files": ["rules.yaml"], "tests": [test], **settings}))
    done = subprocess.run(["promtool", "test", "rules", "test.yaml"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def prometheus(folder, scrape_config, rule_groups=()):
    """Yields a function that calls the HTTP API and returns the reply's `data`."""
    address, rules, config = f"{LOOPBACK}:{free_port()}", folder / "rules.yaml", folder / "prometheus.yaml"
    rules.write_text(yaml.safe_dump({"groups": list(rule_groups)}))
    timing = {"scrape_interval": "2s", "evaluation_interval": "1s"}
    config.write_text(yaml.safe_dump({"global": timing, "rule_files": [str(rules)], "scrape_configs": [scrape_config]}))
    command = [binary("prometheus"), f"--config.file={config}", f"--web.listen-address={address}"]

    def ask(path, **fields):
        reply = urllib3.request("GET", f"http://{address}/api/v1/{path}", fields=fields, timeout=60).json()
        assert reply["status"] == "success", (fields, reply)
        return reply["data"]

    with Process(command, folder / "prometheus.log") as server:
        server.wait_until(lambda: "Server is ready" in server.log)
        yield ask
