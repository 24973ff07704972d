"""An RQ worker for the queues in its arguments."""

import os
import socket
import sys

import ledger
from redis import Redis
from rq import Worker

socket.gethostname = lambda: os.environ["POD_NAME"]
worker = Worker(sys.argv[1:], connection=Redis.from_url(os.environ["BROKER"]))
ledger.record("up")
worker.work(with_scheduler=True)
