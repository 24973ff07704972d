"""What a person has for working on a cluster: kubectl, helm, the trimtab command, and a way to load images."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.servers.programs import binary
from tests.support.images import build_image, buildah

# Everything that the suite makes is in these two namespaces, or belongs to the release in the first.
SYSTEM, WORK = "trimtab-e2e", "trimtab-e2e-work"
RELEASE = "trimtab"


@dataclass
class User:
    kubeconfig: Path
    load_image: str

    def run(self, *command, stdin=""):
        env = os.environ | {"KUBECONFIG": str(self.kubeconfig)}
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True, timeout=1800)
        assert done.returncode == 0, f"{shlex.join(map(str, command))}\n{done.stdout}{done.stderr}"
        return done.stdout

    def kubectl(self, *args, namespace=WORK, stdin=""):
        return self.run(binary("kubectl"), "--namespace", namespace, *args, stdin=stdin)

    def helm(self, verb, *args, stdin=""):
        return self.run(binary("helm"), verb, RELEASE, "--namespace", SYSTEM, "--timeout=15m", *args, stdin=stdin)

    def trimtab(self, *args):
        path = f"PATH={binary('kubectl').parent}"
        return self.run("env", path, sys.executable, "-m", "trimtab", *args, "--namespace", WORK)

    def apply(self, *objects):
        self.kubectl("apply", "--filename=-", stdin=yaml.safe_dump_all(objects))

    def get(self, *what, namespace=WORK):
        """One object, or the items of a list."""
        found = json.loads(self.kubectl("get", *what, "--output=json", namespace=namespace))
        return found.get("items", found)

    def build_and_load(self, name, context, dockerfile):
        build_image(name, context, "--layers", "--quiet", f"--file={dockerfile}")
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder) / "image.tar"
            buildah("push", "--quiet", name, f"oci-archive:{archive}:{name}")
            self.run(*shlex.split(self.load_image), archive)
