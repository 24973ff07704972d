"""Stand-ins for hosted services, written from the references of their APIs. Each is a function from request to answer,
so that it can be served on loopback or on the fake clock."""

import base64
import hashlib
import itertools
import json
import math
import re
import time
from collections import Counter, deque
from dataclasses import dataclass, field

import jwt
from cryptography.hazmat.primitives import serialization

from tests.sources.kinds.support import rsa_key
from tests.sources.mock_prometheus import Answer

TOKEN = "hunter2"


class Service:
    down = False

    def __init__(self):
        # The time of each request, and the number of each status.
        self.times, self.statuses = [], Counter()

    def __call__(self, request):
        self.times.append(time.time())
        answer = Answer(b"hunter2", 503) if self.down else self.answer(request)
        self.statuses[answer.status] += 1
        return answer


class Window:
    """An allowance that is given anew at fixed times."""

    def __init__(self, limit, seconds):
        self.limit, self.seconds, self.used, self.ends_at = limit, seconds, 0, 0

    @property
    def remaining(self):
        if time.time() >= self.ends_at:
            self.used, self.ends_at = 0, int(time.time()) + self.seconds
        return self.limit - self.used


@dataclass
class WorkflowJob:
    labels: tuple
    status: str = "queued"
    # A running job's steps change its page, and so its ETag.
    step_seconds: float = math.inf


@dataclass
class Run:
    id: int
    jobs: list = field(default_factory=list)

    @property
    def status(self):
        statuses = {job.status for job in self.jobs}
        return next((each for each in ("in_progress", "queued", "waiting") if each in statuses), "completed")


def app_key():
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return rsa_key().private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()


class GitHub(Service):
    """The organization shop and the user ana. 304 is free of the hourly limit, and not of the one on a minute."""

    def __init__(self, *repositories, hourly=5000, per_minute=900):
        super().__init__()
        self.runs = {name: [] for name in repositories}
        self.hour, self._minute, self._ids = Window(hourly, 3600), deque(maxlen=per_minute), itertools.count(1)
        self.tokens, self.archived = {TOKEN}, set()

    def start(self, repository, *jobs):
        self.runs[repository].append(run := Run(next(self._ids), list(jobs)))
        return run

    def answer(self, request):
        login = re.sub("^(Bearer|token) ", "", request.headers.get("Authorization", ""))
        if request.path == "/app/installations/7/access_tokens" and request.method == "POST":
            return self._new_token(login)
        if login not in self.tokens:
            return Answer({"message": "Bad credentials hunter2"}, 401)
        if len(self._minute) == self._minute.maxlen and time.time() - self._minute[0] < 60:
            return Answer({"message": "You have exceeded a secondary rate limit"}, 403, [("Retry-After", "60")])
        self._minute.append(time.time())
        if request.path == "/rate_limit":
            return Answer({"resources": {}}, 200, self._limits())
        if not self.hour.remaining:
            return Answer({"message": "API rate limit exceeded"}, 403, self._limits())
        content = self._content(request)
        body = json.dumps({"message": "Not Found"} if content is None else content).encode()
        etag = f'W/"{hashlib.md5(login.encode() + body).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            return Answer(b"", 304, [("ETag", etag), *self._limits()])
        self.hour.used += 1
        return Answer(body, 404 if content is None else 200, [("ETag", etag), *self._limits()])

    def _limits(self):
        return [("X-RateLimit-Remaining", str(self.hour.remaining)), ("X-RateLimit-Reset", str(self.hour.ends_at))]

    def _new_token(self, claim):
        try:
            claims = jwt.decode(claim, rsa_key().public_key(), ["RS256"], {"verify_exp": False, "verify_iat": False})
        except jwt.PyJWTError:
            return Answer({}, 401)
        if str(claims["iss"]) != "42" or not claims["iat"] <= time.time() < claims["exp"] <= time.time() + 600:
            return Answer({}, 401)
        self.tokens.add(token := f"hunter2-{len(self.tokens)}")
        return Answer({"token": token, "expires_at": "2100-01-01T00:00:00Z"}, 201)

    def _content(self, request):
        size = min(int(request.parameters.get("per_page", 30)), 100)
        page = slice((start := size * (int(request.parameters.get("page", 1)) - 1)), start + size)
        if request.path in ("/orgs/shop/repos", "/users/ana/repos"):
            return [{"name": name, "archived": name in self.archived} for name in list(self.runs)[page]]
        found = re.fullmatch(r"/repos/(?:shop|ana)/([^/]+)/actions/runs(?:/([0-9]+)/jobs)?", request.path)
        if not found or found[1] not in self.runs:
            return None
        if not found[2]:
            runs = [run for run in reversed(self.runs[found[1]]) if run.status == request.parameters["status"]]
            shown = [{"id": run.id, "status": run.status, "repository": {"name": found[1]}} for run in runs[page]]
            return {"total_count": len(runs), "workflow_runs": shown}
        jobs = next(run.jobs for run in self.runs[found[1]] if run.id == int(found[2]))
        shown = [
            {"status": job.status, "labels": job.labels, "steps": [{"number": int(time.time() // job.step_seconds)}]}
            for job in jobs[page]
        ]
        return {"total_count": len(jobs), "jobs": shown}


def pipeline_job(*demands, state="waiting", agents=()):
    job = {"demands": [*demands, "Agent.Version -gtVersion 2.182.1"], "queueTime": "2027-01-01T00:00:00Z"}
    job |= {"matchedAgents": [{"name": name} for name in agents]} if agents else {}
    job |= {"receiveTime": "2027-01-01T00:00:05Z"} if state != "waiting" else {}
    return job | ({"result": "succeeded"} if state == "finished" else {})


class AzureDevOps(Service):
    """The organization /shop, whose pool 12 has the name `pool`."""

    pool, page_size = "Linux & more", 1000

    def __init__(self, *jobs):
        super().__init__()
        self.jobs, self.headers = list(jobs), []

    def answer(self, request):
        if request.headers.get("Authorization") != "Basic " + base64.b64encode(f":{TOKEN}".encode()).decode():
            return Answer(b"<html>Sign in, hunter2</html>", 203)
        path, asked = request.path.removeprefix("/shop/_apis/distributedtask/pools"), request.parameters
        if not path:
            pools = [{"id": 12, "name": self.pool}] * (asked.get("poolName", self.pool) == self.pool)
            return Answer({"count": len(pools), "value": pools})
        if path != "/12/jobrequests":
            return Answer({"message": "hunter2"}, 404)
        jobs = [job for job in self.jobs if "result" not in job or asked.get("completedRequestCount") != "0"]
        start = int(asked.get("continuationToken", "+0"))
        end = start + int(asked.get("$top", self.page_size))
        more = [("X-MS-ContinuationToken", f"+{end}")] * (end < len(jobs))
        return Answer({"count": len(jobs[start:end]), "value": jobs[start:end]}, 200, [*more, *self.headers])


def browser(name="chrome", platform="linux", **more):
    return {"browserName": name, "platformName": platform, **more}


def node(stereotype, slots=1, sessions=0, status="UP"):
    slot = {"id": "slot", "stereotype": json.dumps(stereotype)}
    return {
        "id": f"node-{next(_node_ids)}",
        "status": status,
        "maxSession": slots,
        "slotCount": slots,
        "sessionCount": sessions,
        "stereotypes": json.dumps([{"slots": slots, "stereotype": stereotype}]),
        "sessions": [{"id": "session", "capabilities": json.dumps(stereotype), "slot": slot}] * sessions,
    }


_node_ids = itertools.count()


class Grid(Service):
    def __init__(self, queue=(), nodes=(), authorization=None):
        super().__init__()
        self.queue, self.nodes, self.authorization, self.errors = list(queue), list(nodes), authorization, None

    def answer(self, request):
        if request.headers.get("Authorization") != self.authorization:
            return Answer(b"hunter2", 401)
        if (request.method, request.path) != ("POST", "/graphql") or "nodesInfo" not in json.loads(request.body)[
            "query"
        ]:
            return Answer(b"hunter2", 404)
        if self.errors:
            return Answer({"data": None, "errors": self.errors})
        queue = {"sessionQueueRequests": [json.dumps(each) for each in self.queue]}
        return Answer({"data": {"nodesInfo": {"nodes": self.nodes}, "sessionsInfo": queue}})


class Datadog(Service):
    """Its API, and its Cluster Agent's. `series` has, for each query, the points of each of its series."""

    def __init__(self, series=(), limit=1600):
        super().__init__()
        self.series, self.hour, self.agents_values = dict(series), Window(limit, 3600), {}

    def answer(self, request):
        if request.path.startswith("/apis/external.metrics.k8s.io/v1beta1"):
            return self._as_agent(request)
        if (request.headers.get("DD-API-KEY"), request.headers.get("DD-APPLICATION-KEY")) != (TOKEN, f"{TOKEN}-app"):
            return Answer({"errors": ["hunter2"]}, 403)
        is_allowed = self.hour.remaining > 0
        self.hour.used += is_allowed
        reset = math.ceil(self.hour.ends_at - time.time())
        limits = [("X-RateLimit-Remaining", str(self.hour.remaining)), ("X-RateLimit-Reset", str(reset))]
        if not is_allowed:
            return Answer({"errors": ["Too many requests"]}, 429, limits)
        queries = re.findall(r"(?:[^,{(]|\{[^}]*\}|\([^)]*\))+", request.parameters["query"])
        if ",".join(queries) != request.parameters["query"] or any(self.series.get(q) == "bad" for q in queries):
            return Answer({"status": "error", "error": "Rule 'scope' didn't match hunter2", "series": []}, 200, limits)
        series = [
            {"query_index": index, "pointlist": [[1000.0 * n, value] for n, value in enumerate(points)]}
            for index, query in enumerate(queries)
            for points in self.series.get(query, ())
        ]
        return Answer({"status": "ok", "series": series}, 200, limits)

    def _as_agent(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Answer({"message": "hunter2"}, 401)
        if request.path.endswith("/v1beta1"):
            return Answer({"kind": "APIResourceList"})
        value = self.agents_values.get(request.path.partition("/namespaces/")[2])
        return Answer({"items": [{"value": value}]}) if value else Answer({"message": "hunter2"}, 422)
