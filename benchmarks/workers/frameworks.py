"""How to start each framework's worker, give it jobs, and name its queue to Trimtab."""

import fcntl
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import celery
import redis
import rq

from trimtab.tools.sandbox.binaries import cache_directory
from trimtab.tools.sandbox.processes import isolated_environment

PROGRAMS = Path(__file__).parent / "programs"
_NODE_PACKAGES = ("bullmq@6.9.0", "ioredis@5")


class Job(NamedTuple):
    name: str
    seconds: float = 0
    # After its seconds, it runs on until this file exists.
    gate: str | None = None
    delay: float = 0
    # With a priority, or in the queue that is served first.
    urgent: bool = False
    # The producer waits until this time before it adds the job.
    at: float = 0


class Framework(Protocol):
    broker: str
    # The metric's fields.
    queue: Mapping[str, Any]

    def command(self, pod: str) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        """A worker's command and environment."""

    def add(self, *jobs: Job) -> None: ...


class Celery:
    def __init__(self, broker: str, *flags: str, name: str = "celery", **settings: Any) -> None:
        self.broker, self._flags, self._settings = broker, flags, {"task_default_queue": name, **settings}
        self.queue: Mapping[str, Any] = {"queue" if broker.startswith("amqp") else "list": name}

    def command(self, pod: str) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        # Tests may run as root, which Celery otherwise refuses to do with pickle.
        env = {"SETTINGS": json.dumps(self._settings), "C_FORCE_ROOT": "1"}
        return [sys.executable, PROGRAMS / "celery_worker.py", *self._flags], env

    def add(self, *jobs: Job) -> None:
        app = celery.Celery(broker=self.broker, set_as_current=False, config_source=self._settings)
        with app, app.connection_for_write() as connection:
            for job in _in_time(jobs):
                options = {"countdown": job.delay or None, "priority": 6 if job.urgent else None}
                app.send_task("work", job[:3], connection=connection, **options)


class RQ:
    def __init__(self, broker: str) -> None:
        self.broker = broker
        self.queue: Mapping[str, Any] = {"lists": ["rq:queue:high", "rq:queue:default"]}

    def command(self, pod: str) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        return [sys.executable, PROGRAMS / "rq_worker.py", "high", "default"], {}

    def add(self, *jobs: Job) -> None:
        with redis.Redis.from_url(self.broker) as connection:
            for job in _in_time(jobs):
                queue = rq.Queue("high" if job.urgent else "default", connection=connection)
                if job.delay:
                    queue.enqueue_in(timedelta(seconds=job.delay), "ledger.work", *job[:3])
                else:
                    queue.enqueue("ledger.work", *job[:3], retry=rq.Retry(1))


class BullMQ:
    installed = bool(shutil.which("npm"))

    def __init__(self, broker: str, **options: Any) -> None:
        """`options` are a Worker's. With `named`, it takes its pod's name."""
        self.broker, self._options, self._env = broker, options, {"NODE_PATH": str(_node_modules())}
        self.queue: Mapping[str, Any] = {"list": "bull:jobs:wait"}

    def command(self, pod: str) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        return ["node", PROGRAMS / "bullmq.js", "work", json.dumps(self._options)], self._env

    def add(self, *jobs: Job) -> None:
        _add_with(["node", PROGRAMS / "bullmq.js", "add"], jobs, self._env | {"BROKER": self.broker})


class Sidekiq:
    installed = bool(shutil.which("sidekiq"))

    def __init__(self, broker: str, *flags: str) -> None:
        self.broker, self._flags = broker, flags
        self.queue: Mapping[str, Any] = {"lists": ["queue:high", "queue:default"]}

    def command(self, pod: str) -> tuple[Sequence[str | Path], Mapping[str, str]]:
        command: list[str | Path] = ["sidekiq", "-r", PROGRAMS / "sidekiq_jobs.rb", "-C", PROGRAMS / "sidekiq.yml"]
        # Sidekiq takes DYNO for its host's name.
        return [*command, *self._flags], {"REDIS_URL": self.broker, "DYNO": pod}

    def add(self, *jobs: Job) -> None:
        _add_with(["ruby", PROGRAMS / "sidekiq_jobs.rb"], jobs, {"REDIS_URL": self.broker})


def _in_time(jobs: Sequence[Job]) -> Iterator[Job]:
    for job in jobs:
        time.sleep(max(job.at - time.time(), 0))
        yield job


def _add_with(command: Sequence[str | Path], jobs: Sequence[Job], env: Mapping[str, str]) -> None:
    argument = json.dumps([job._asdict() for job in jobs], separators=(",", ":"))
    subprocess.run([*command, argument], env={**isolated_environment(cache_directory()), **env}, check=True)


def _node_modules() -> Path:
    """Installed once, beside the sandbox's programs."""
    prefix = cache_directory() / _NODE_PACKAGES[0].replace("@", "-")
    prefix.mkdir(parents=True, exist_ok=True)
    with (prefix / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / ".complete").exists():
            flags = ["--prefix", str(prefix), "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
            subprocess.run(["npm", "install", *flags, *_NODE_PACKAGES], check=True, stdout=subprocess.DEVNULL)
            (prefix / ".complete").touch()
    return prefix / "node_modules"
