"""The work in a RabbitMQ queue: its messages, and the tasks that Celery's workers have taken from it."""

import asyncio
import time
from collections.abc import Callable, Sequence

from trimtab.api.kinds.rabbitmq import RabbitMQMetric, RabbitMQSource
from trimtab.api.queue_pattern import NO_MATCH
from trimtab.decide.workers import Workers
from trimtab.sources.celery_control import EXCHANGE, Inspector, MayNotAskError, Survey, count_for_silent
from trimtab.sources.interface import Measured, Setup, Tally
from trimtab.sources.kinds.rabbitmq.amqp import Amqp
from trimtab.sources.kinds.rabbitmq.broker import STATISTICS_SECONDS, Broker, Counts, Flow, address_of
from trimtab.sources.kinds.rabbitmq.management import Management
from trimtab.sources.logins.azure import workload_identity
from trimtab.sources.logins.oauth2 import OAuth2Login
from trimtab.sources.network.http_endpoint import HttpLogin
from trimtab.sources.replies import ReadError

# The server logs each refusal and each look at a missing exchange, so neither is repeated sooner.
_RETRY_SECONDS = 60
_FAILURE_RETRY_SECONDS = 15
_MAY_NOT_ASK = "running Celery tasks cannot be seen: the login may not send control messages to the workers"
_READY_ALONE = "unacknowledged messages cannot be counted over AMQP; use the management API's url"
_NO_CHANNELS = "busy pods cannot be seen: that takes the server's statistics, and a login with the monitoring tag"
_NOTHING_DELIVERED = (
    "the queue has consumers and work, but nothing was delivered lately, so there is no rate to divide by"
)


class RabbitMQ:
    def __init__(self, source: RabbitMQSource, setup: Setup) -> None:
        address = address_of(source, setup)
        self._broker: Broker
        if address.url.startswith("amqp"):
            self._broker = Amqp(address, source.tls, setup)
        else:
            self._broker = Management(address, source.tls, setup, _token_login(source, setup))
        self._inspector = Inspector(self._broker.open_mailbox, setup)
        self._celery_queues: set[str] = set()
        # By queue: its number of consumers when it was found not to be Celery's, and when to look again.
        self._ruled_out: dict[str, tuple[int | None, float]] = {}
        self._may_ask_at = self._can_ask_at = 0.0
        self._survey_seconds = setup.timeout * 3 / 4

    async def close(self) -> None:
        await self._broker.close()

    async def check(self) -> None:
        await self._broker.check()

    async def read(self, metric: RabbitMQMetric) -> Measured:
        with_rates = metric.measure not in (None, "Messages")
        if metric.queues:
            flows, doubt, note = await self._broker.matching(metric.queues.regex, with_rates)
            if not flows and (doubt or metric.queues.when_empty == "Fail"):
                raise ReadError(doubt or NO_MATCH)
            measured = measure(metric, flows)
            return measured._replace(doubt=doubt or measured.doubt, note=note)
        queue = metric.queue
        assert queue
        if with_rates:
            return measure(metric, [await self._broker.flow(queue)])
        may_be_celery = metric.include_unacknowledged and metric.framework != "None"
        counts = await self._broker.counts(queue, with_consumers=may_be_celery)
        measured_at = time.time() - counts.age if counts.age else None
        if not metric.include_unacknowledged:
            return Measured(counts.ready, includes_work_in_hand=False, measured_at=measured_at)
        is_celery = metric.framework == "Celery" or (may_be_celery and await self._is_celery(queue, counts))
        return (await self._with_work_in_hand(queue, counts, is_celery, bool(metric.start_within_seconds)))._replace(
            measured_at=measured_at
        )

    async def _with_work_in_hand(self, queue: str, counts: Counts, is_celery: bool, with_progress: bool) -> Measured:
        if is_celery and (survey := await self._survey(queue, counts.consumers, with_progress)):
            return _with_tasks(queue, counts, survey, with_progress)

        note = _MAY_NOT_ASK if is_celery else None
        if counts.unacknowledged is None:
            return Measured(counts.ready, note=note or _READY_ALONE, includes_work_in_hand=False)
        workers = None
        if not is_celery:
            workers = await self._broker.workers(queue, counts.unacknowledged) if counts.unacknowledged else Workers()
        return Measured(
            counts.ready + counts.unacknowledged,
            parts=(("ready", counts.ready), ("unacknowledged", counts.unacknowledged)),
            note=note or (None if workers else _NO_CHANNELS),
            workers=workers,
            includes_work_in_hand=not is_celery,
            progress=await self._broker.progress(queue) if with_progress and not is_celery else None,
        )

    async def _is_celery(self, queue: str, counts: Counts) -> bool:
        """Celery gives a queue an exchange of its own name, unless it is set up by hand. Then its workers name it."""
        if queue in self._celery_queues:
            return True
        consumers, (consumers_then, until) = counts.consumers, self._ruled_out.get(queue, (None, 0.0))
        if consumers == 0:
            # The statistics learn of a first worker seconds after it has taken, and acknowledged, a task.
            if not counts.age:
                return False
        elif consumers == consumers_then and time.monotonic() < until:
            return False
        if await self._broker.has_exchange(EXCHANGE):
            has_own_exchange = await self._broker.has_exchange(queue)
            survey = None if has_own_exchange else await self._survey(queue, consumers)
            if has_own_exchange or (survey and survey.serving([queue])):
                self._celery_queues.add(queue)
                return True
            if survey and survey.failed:
                return True
        self._ruled_out[queue] = consumers, time.monotonic() + _RETRY_SECONDS
        return False

    async def _survey(self, queue: str, consumers: int | None, with_totals: bool = False) -> Survey | None:
        if time.monotonic() < self._may_ask_at:
            return None
        if consumers == 0:
            return Survey()
        if time.monotonic() < self._can_ask_at:
            return Survey(failed=True)
        try:
            return await asyncio.wait_for(self._inspector.survey({queue: consumers}, with_totals), self._survey_seconds)
        except MayNotAskError:
            self._may_ask_at = time.monotonic() + _RETRY_SECONDS
            return None
        except (ReadError, TimeoutError):
            # A server that is short of memory takes no question, and needs more workers. Those there are stay in doubt.
            self._can_ask_at = time.monotonic() + _FAILURE_RETRY_SECONDS
            return Survey(failed=True)


connect = RabbitMQ


def _token_login(source: RabbitMQSource, setup: Setup) -> HttpLogin | None:
    if source.azure_identity:
        resource = (source.azure_resource or "").rstrip("/").removesuffix("/.default")
        return workload_identity(source.azure_identity, f"{resource}/.default", setup)
    return OAuth2Login(source.oauth2, setup) if source.oauth2 else None


def measure(metric: RabbitMQMetric, flows: Sequence[Flow]) -> Measured:
    """Each figure is combined over the queues before one is divided by another."""
    combined: Callable[[Sequence[float]], float] = metric.queues.combined if metric.queues else sum
    messages = combined([each.ready + each.unacknowledged * metric.include_unacknowledged for each in flows])
    published, delivered = combined([each.published for each in flows]), combined([each.delivered for each in flows])
    match metric.measure:
        case None | "Messages":
            measured_at = time.time() - STATISTICS_SECONDS
            return Measured(messages, includes_work_in_hand=metric.include_unacknowledged, measured_at=measured_at)
        case "PublishRate":
            return Measured(published)
        case "DeliverRate":
            return Measured(delivered)
        case "PublishToDeliverRatio" if delivered or not published:
            return Measured(published and published / delivered)
        case "ConsumptionTime" if delivered:
            return Measured(max(messages + published - delivered, 0) / delivered)
    # As in KEDA, no delivery counts as work, at the activation threshold. But busy consumers take nothing either.
    if any(each.consumers and each.ready + each.unacknowledged for each in flows):
        return Measured(max(metric.activation_milli, 1) / 1000, active=True, doubt=_NOTHING_DELIVERED)
    return Measured(metric.activation_milli / 1000, active=True)


def _with_tasks(queue: str, counts: Counts, survey: Survey, with_progress: bool) -> Measured:
    tally = Tally(waiting=counts.ready, finished={} if with_progress else None)
    absent = max((counts.consumers or 0) - len(survey.serving([queue])), int(survey.failed))
    # A message cannot be read without taking it, so only a worker that holds a delayed task knows when it is due.
    tally.delayed = survey.count([queue], tally, absent, time.time())
    unreported = (counts.unacknowledged or 0) - sum(not task.acknowledged for task in survey.tasks([queue]))
    silent = tally.workers.silent if tally.workers else frozenset()
    if absent or silent:
        # A worker of the solo pool is silent while it runs a task. So is one that is leaving, which wakes no other.
        count_for_silent(silent, max(unreported, absent if counts.ready else 0), tally)
    elif survey.lists_all("reserved", [queue]) and not survey.lists_all("scheduled", [queue]):
        # They have come since a worker last listed its delayed tasks.
        tally.delayed += max(unreported, 0)
    elif unreported > 0:
        # Such as tasks that a rate limit holds back.
        tally.waiting += unreported
    return tally.measured()
