"""A real Prometheus on loopback."""

from contextlib import contextmanager

import urllib3
import yaml

from tests.servers.programs import binary
from trimtab.tools.sandbox.ports import LOOPBACK, free_port
from trimtab.tools.sandbox.processes import Process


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
