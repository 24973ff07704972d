"""Container images, built with buildah and no container engine."""

import os
import subprocess

NO_ENGINE = "--isolation=chroot"


def buildah(*args):
    return subprocess.check_output(["buildah", *args], text=True).strip()


def build_image(name, context, *flags):
    """BASE_IMAGE, PIP_INDEX_URL and PIP_CERT come from the environment."""
    flags += tuple(f"--build-arg={arg}={os.environ[arg]}" for arg in ("BASE_IMAGE", "PIP_INDEX_URL") if os.getenv(arg))
    if os.environ.get("BASE_IMAGE", "").startswith("localhost/"):
        flags += ("--pull-never",)
    if authorities := os.environ.get("PIP_CERT"):
        flags += (f"--volume={authorities}:/run/pip-ca.crt:ro", "--build-arg=PIP_CERT=/run/pip-ca.crt")
    subprocess.run(["buildah", "build", NO_ENGINE, *flags, "--tag", name, context], check=True)
