"""The sessions on one kind of Selenium node, plus the nodes that the waiting requests need."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

import msgspec

from trimtab.api.kinds.selenium_grid import SeleniumGridMetric, SeleniumGridSource
from trimtab.concurrency.budgets import give_way, in_turns
from trimtab.concurrency.memo import Memo
from trimtab.sources.interface import Measured, SecretError, Setup
from trimtab.sources.network.http_endpoint import HttpEndpoint, basic, basic_authorization, header_value
from trimtab.sources.replies import ReadError, decode

T = TypeVar("T")
_QUERY = msgspec.json.encode(
    {
        "query": "{ sessionsInfo { sessionQueueRequests }"
        " nodesInfo { nodes { status maxSession sessionCount stereotypes sessions { slot { stereotype } } } } }"
    }
)
# A request can carry a browser's profile or extensions.
_MOST_BYTES = 16 * 2**20
# Long enough for the kinds of node that fall due together.
_SHARED_SECONDS = 0.5
_NOT_A_GRID = "the reply is not that of Selenium Grid; check that the url ends in /graphql"
_URL_WITH_LOGIN = re.compile(r"(https?://)(?:([^:/?#]*):([^/?#]*)@)?([^@]*)")
_DOWNLOADS = "se:downloadsEnabled"
# These set a browser up, and have no bearing on which node can run it.
_OPTIONS = ("goog:", "moz:", "ms:", "se:")
_MAC_VERSIONS = (
    "snow leopard|mountain lion|mavericks|yosemite|el capitan|(high )?sierra|mojave|catalina|big sur|monterey|ventura"
    r"|sonoma|sequoia|(os x|macos) (10\.(6|8|9|1[0-5])|1[1-5]\.0)"
)
# Each is a group of names that match one another. A platform with a version does not match the one without.
_PLATFORMS = [
    re.compile(names)
    for names in (
        "|any",
        "linux|bsd|solaris",
        "android|dalvik",
        "mac|darwin|macos|mac os x|os x",
        _MAC_VERSIONS,
        r"xp|winnt|windows[_ ]nt|windows (vista|server 20(03|08|12))|win(dows )?(7|8|8\.1|10|11)",
    )
]
_Capabilities = dict[str, Any]


class _Slot(msgspec.Struct):
    stereotype: str


class _Session(msgspec.Struct):
    slot: _Slot


class _Node(msgspec.Struct, rename="camel"):
    status: str
    max_session: int
    session_count: int
    stereotypes: str
    sessions: list[_Session]


class _Nodes(msgspec.Struct):
    nodes: list[_Node]


class _Queue(msgspec.Struct, rename="camel"):
    session_queue_requests: list[str]


class _State(msgspec.Struct, rename="camel"):
    nodes_info: _Nodes
    sessions_info: _Queue


class _Reply(msgspec.Struct):
    data: _State | None = None
    errors: list[msgspec.Raw] | None = None


class _Slots(msgspec.Struct):
    slots: int
    stereotype: _Capabilities


class SeleniumGrid:
    def __init__(self, source: SeleniumGridSource, setup: Setup) -> None:
        url, authorization = _address_of(source, setup)
        if source.basic_auth and setup.line(source.basic_auth.username):
            authorization = basic_authorization(source.basic_auth, setup)
        if source.token:
            authorization = f"{source.token_type} {header_value(source.token, setup)}".lstrip()
        headers = {"Content-Type": "application/json"} | ({"Authorization": authorization} if authorization else {})
        self._endpoint = HttpEndpoint(url, headers, source.tls, setup, most_bytes=_MOST_BYTES)
        self._states: Memo[None, _State] = Memo(_SHARED_SECONDS)

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        await self._ask()

    async def read(self, metric: SeleniumGridMetric) -> Measured:
        state = await self._states.get(None, lambda: in_turns(self._ask()))
        is_requested = _matcher(metric, metric.browser_name)
        is_offered = _matcher(metric, metric.browser_name, metric.session_browser_name or metric.browser_name)
        waiting = running = free = 0
        for request in state.sessions_info.session_queue_requests:
            waiting += is_requested(await _decoded(request, _Capabilities))
        for node in state.nodes_info.nodes:
            sessions = sum([is_offered(await _decoded(each.slot.stereotype, _Capabilities)) for each in node.sessions])
            slots = sum(
                each.slots for each in await _decoded(node.stereotypes, list[_Slots]) if is_offered(each.stereotype)
            )
            running += sessions
            if node.status.upper() == "UP" and slots > sessions:
                free += max(node.max_session - node.session_count, 0)
        new_nodes = math.ceil(max(waiting - free, 0) / metric.sessions_per_node)
        parts = (("nodes to add", new_nodes), ("running", running))
        return Measured(new_nodes + running, parts=parts, includes_work_in_hand=True)

    async def _ask(self) -> _State:
        reply = await self._endpoint.request("POST", "", _QUERY)
        if reply.status != 200:
            raise reply.refusal
        found = decode(reply.body, _Reply, _NOT_A_GRID)
        if found.errors or not found.data:
            raise ReadError("the Grid could not list its nodes and its queue; check its distributor and session queue")
        return found.data


connect = SeleniumGrid


def _address_of(source: SeleniumGridSource, setup: Setup) -> tuple[str, str | None]:
    """With the Authorization header for any login in it."""
    if not source.url_from:
        return source.url or "", None
    parts = _URL_WITH_LOGIN.fullmatch(setup.text(source.url_from).strip())
    try:
        # What a Secret says is held to the rules of what the spec says.
        url = SeleniumGridSource(url=parts[1] + parts[4] if parts else "").url
    except ValueError:
        raise SecretError(f"{source.url_from} must be http[s]://[user:password@]host[:port]/path") from None
    assert parts and url
    return url, basic(unquote_to_bytes(parts[2]), unquote_to_bytes(parts[3])) if parts[2] else None


async def _decoded(text: str, shape: type[T]) -> T:
    """The Grid has JSON within its JSON."""
    await give_way()
    return decode(text.encode(), shape, _NOT_A_GRID)


def _matcher(metric: SeleniumGridMetric, *browsers: str) -> Callable[[Mapping[str, Any]], bool]:
    """Whether a request's capabilities, or a slot's, are those of the metric's nodes."""
    more = decode((metric.capabilities or "{}").encode(), _Capabilities, "capabilities is not a JSON object")
    has_downloads = metric.managed_downloads or more.get(_DOWNLOADS) is True
    required = {name: value for name, value in more.items() if not name.startswith(_OPTIONS)}
    names, platform = {name.casefold() for name in browsers}, _platform(metric.platform_name)

    def matches(given: Mapping[str, Any]) -> bool:
        name, version, system = (str(given.get(key) or "") for key in ("browserName", "browserVersion", "platformName"))
        return (
            name.casefold() in names
            and (metric.browser_version.startswith(version) if version else not metric.browser_version)
            and _platform(system) == platform
            and (has_downloads or given.get(_DOWNLOADS) is not True)
            and all(key in given and given[key] == value for key, value in required.items())
        )

    return matches


def _platform(name: str) -> object:
    return next((group for group in _PLATFORMS if group.fullmatch(name.lower())), name.lower())
