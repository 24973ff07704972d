"""The jobs of GitHub Actions. No request lists an owner's, so this goes from repositories to runs, and on to jobs."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Annotated, Generic, NamedTuple, TypeVar

import msgspec

from trimtab.api.kinds.github_runner import MOST_REPOSITORIES, REPOSITORY, GitHubRunnerMetric, GitHubRunnerSource
from trimtab.concurrency.budgets import give_way
from trimtab.sources.interface import Measured, Setup
from trimtab.sources.logins.github import AppLogin
from trimtab.sources.network.http_endpoint import HttpReply, header_value
from trimtab.sources.network.rationing import RationedEndpoint
from trimtab.sources.replies import ReadError

T = TypeVar("T")
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
# GitHub's secondary limit, which counts answers of 304 too, is 900.
_PER_MINUTE = 880
_PAGE, _MOST_PAGES, _MOST_RUNS = 100, MOST_REPOSITORIES // 100, 2000
# The list changes with every push, and seldom in a way that matters.
_REPOSITORIES_PERIOD = 60
_UNFINISHED = ("queued", "in_progress")
_DEFAULT_LABELS = ("self-hosted", "linux", "x64")
_NOT_FOUND = "does not exist, has moved, or is hidden from the login"


class _Repository(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(pattern=REPOSITORY.replace("$", r"\Z"), max_length=100)]
    archived: bool = False


class _Run(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=0, lt=2**63 - 1)]


class _Runs(msgspec.Struct):
    workflow_runs: Annotated[list[_Run], msgspec.Meta(max_length=_PAGE)]
    total_count: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Job(msgspec.Struct):
    status: str
    labels: Annotated[list[str], msgspec.Meta(max_length=100)]


class _Jobs(msgspec.Struct):
    jobs: Annotated[list[_Job], msgspec.Meta(max_length=_PAGE)]
    total_count: Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class _Page(NamedTuple, Generic[T]):
    items: list[T]
    # Of all pages together.
    total: int


class _Work(NamedTuple):
    is_running: bool
    labels: frozenset[str]


class _Found(NamedTuple, Generic[T]):
    listing: str
    items: list[T]
    asked_at: float


class GitHub:
    def __init__(self, source: GitHubRunnerSource, setup: Setup) -> None:
        self._source, self._timeout, app = source, setup.timeout, source.app
        self._endpoint = RationedEndpoint(
            source.url,
            _HEADERS | ({"Authorization": f"Bearer {header_value(source.token, setup)}"} if source.token else {}),
            source.tls,
            setup,
            AppLogin(app, source, setup) if app else None,
            period=source.period_seconds,
            logs_in_as=app and (app.id, app.installation_id),
            per_minute=_PER_MINUTE,
        )

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        # It costs nothing. An Enterprise Server without limits answers 404.
        await self._endpoint.page("/rate_limit", _is_there)

    async def read(self, metric: GitHubRunnerMetric) -> Measured:
        search = _Search(self._endpoint, asyncio.get_running_loop().time() + 0.8 * self._timeout)
        found = await search.jobs(self._source, metric.repositories)
        offered = {label.casefold() for label in (*(metric.labels or ()), *_DEFAULT_LABELS * metric.default_labels)}
        counts, times = Counter[bool](), []
        for page in found:
            await give_way()
            ours = [job for job in page.items if job.labels <= offered and (job.labels or metric.include_unlabeled)]
            counts.update(job.is_running for job in ours)
            times += [page.asked_at] * bool(ours)
        # What can be seen still gets its runners, but nothing is taken away on the strength of it.
        if search.fault and not counts:
            raise ReadError(search.fault)
        doubt = (cause := search.fault or search.doubt) and f"some jobs may be missing: {cause}"
        return Measured(
            counts.total(),
            parts=(("waiting", counts[False]), ("running", counts[True])),
            measured_at=min(times, default=None),
            includes_work_in_hand=True,
            doubt=doubt,
            note=doubt,
        )


connect = GitHub


class _Search:
    """One reading's way through the pages."""

    def __init__(self, endpoint: RationedEndpoint, deadline: float) -> None:
        self._endpoint, self._deadline = endpoint, deadline
        # The first reason why jobs may have been missed.
        self.fault: str | None = None
        # That of a page which is too old.
        self.doubt: str | None = None

    async def jobs(self, source: GitHubRunnerSource, named: Iterable[str] | None) -> list[_Found[_Work]]:
        homes = {
            f"/repos/{source.owner}/{name}/actions/runs?status={status}&exclude_pull_requests=true&": name
            for name in named or await self._repositories(source)
            for status in _UNFINISHED
        }
        found, gone = await self._list(homes, _runs_in)
        # One that was listed may have been deleted since.
        if gone and named:
            self._note(f"repository {homes[gone[0]]} {_NOT_FOUND}")
        runs = dict.fromkeys((homes[page.listing].lower(), run) for page in found for run in page.items)
        if len(runs) > _MOST_RUNS:
            self._note(f"more than {_MOST_RUNS:,} runs are unfinished")
        listings = [f"/repos/{source.owner}/{name}/actions/runs/{run}/jobs?" for name, run in runs]
        return (await self._list(listings[:_MOST_RUNS], _jobs_in))[0]

    async def _repositories(self, source: GitHubRunnerSource) -> list[str]:
        listing = f"/{'users' if source.owner_type == 'User' else 'orgs'}/{source.owner}/repos?sort=full_name&"
        found, gone = await self._list([listing], _repositories_in, _REPOSITORIES_PERIOD)
        names = [name for page in found for name in page.items]
        if not names:
            self._note(f"the owner {_NOT_FOUND}; check ownerType" if gone else "the login sees no repository")
        return names

    async def _list(
        self, listings: Iterable[str], parse: Callable[[HttpReply], _Page[T] | None], period: float = 0
    ) -> tuple[list[_Found[T]], list[str]]:
        """All pages of each, and the listings that do not exist."""
        found, gone, unfinished = [], [], list(listings)
        for number in range(1, _MOST_PAGES + 1):
            targets = [f"{listing}per_page={_PAGE}&page={number}" for listing in unfinished]
            answers = await self._endpoint.pages(targets, parse, self._deadline, period)
            asked, unfinished = unfinished, []
            for listing, answer in zip(asked, answers, strict=True):
                if isinstance(answer, ReadError):
                    self._note(str(answer))
                elif answer.value is None:
                    gone.append(listing)
                else:
                    self.doubt = self.doubt or answer.doubt
                    found.append(_Found(listing, answer.value.items, answer.asked_at))
                    unfinished += [listing] * (answer.value.total > number * _PAGE)
            if not unfinished:
                return found, gone
        self._note(f"a list has more than {_MOST_PAGES * _PAGE:,} entries; name the repositories")
        return found, gone

    def _note(self, fault: str) -> None:
        self.fault = self.fault or fault


def _is_there(reply: HttpReply) -> bool:
    if reply.status in (401, 403):
        raise ReadError(f"HTTP {reply.status}: GitHub refused the login; it must be able to read Actions and metadata")
    if reply.status not in (200, 301, 404):
        raise reply.refusal
    return reply.status == 200


def _repositories_in(reply: HttpReply) -> _Page[str] | None:
    if not _is_there(reply):
        return None
    repositories = reply.decoded(list[_Repository], "GitHub")[:_PAGE]
    # This list gives no total, but a full page may have another after it.
    total = MOST_REPOSITORIES + 1 if len(repositories) == _PAGE else 0
    return _Page([each.name for each in repositories if not each.archived], total)


def _runs_in(reply: HttpReply) -> _Page[int] | None:
    if not _is_there(reply):
        return None
    page = reply.decoded(_Runs, "GitHub")
    # The total can count runs that the list no longer has.
    return _Page([run.id for run in page.workflow_runs], page.total_count if len(page.workflow_runs) == _PAGE else 0)


def _jobs_in(reply: HttpReply) -> _Page[_Work] | None:
    if not _is_there(reply):
        return None
    page = reply.decoded(_Jobs, "GitHub")
    unfinished = [job for job in page.jobs if job.status in _UNFINISHED]
    work = [_Work(job.status == "in_progress", frozenset(map(str.casefold, job.labels))) for job in unfinished]
    return _Page(work, page.total_count)
