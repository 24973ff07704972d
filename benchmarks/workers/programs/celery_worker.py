"""A Celery worker. SETTINGS has its configuration as JSON, and its arguments are those of `celery worker`."""

import json
import os
import socket
import sys

import ledger

socket.gethostname = lambda: os.environ["POD_NAME"]

from celery import Celery, signals  # noqa: E402

app = Celery(broker=os.environ["BROKER"])
app.conf.update(json.loads(os.environ["SETTINGS"]))
app.task(name="work")(ledger.work)
signals.worker_ready.connect(lambda **_: ledger.record("up"), weak=False)
app.worker_main(["worker", "--concurrency=1", "--without-mingle", "--without-gossip", *sys.argv[1:]])
