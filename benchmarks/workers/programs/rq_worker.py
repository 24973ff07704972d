"""An RQ worker for the queues in its arguments."""

import ctypes
import os
import signal
import socket
import sys

import ledger
from redis import Redis
from rq import Worker

PR_SET_PDEATHSIG = 1

# A job runs in a process group of its own. It must die with the worker, as it would with its container.
os.register_at_fork(after_in_child=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL))
socket.gethostname = lambda: os.environ["POD_NAME"]
worker = Worker(sys.argv[1:], connection=Redis.from_url(os.environ["BROKER"]))
ledger.record("up")
worker.work(with_scheduler=True)
