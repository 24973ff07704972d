"""A subscription's backlog. Pub/Sub itself does not tell, so Cloud Monitoring is asked."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import msgspec

from trimtab.api.kinds.pub_sub import PROJECT, PubSubMetric, PubSubSource
from trimtab.sources.interface import ForbiddenError, Measured, Setup
from trimtab.sources.logins.google import MONITORING, MonitoringLogin
from trimtab.sources.network.http_endpoint import HttpEndpoint
from trimtab.sources.replies import MAX_SHORT_REPLY_BYTES, ReadError, decode

_METRICS = {"UndeliveredMessages": "num_undelivered_messages", "OldestUnackedMessageAge": "oldest_unacked_message_age"}
# A sample is taken every minute, and takes up to two more to show.
_OLDEST_SAMPLE = timedelta(minutes=5)


class _Interval(msgspec.Struct, rename="camel"):
    end_time: Annotated[datetime, msgspec.Meta(tz=True)]


class _Value(msgspec.Struct, rename="camel"):
    int64_value: int


class _Point(msgspec.Struct):
    interval: _Interval
    value: _Value


class _Series(msgspec.Struct):
    points: tuple[_Point, ...] = ()


class _Reply(msgspec.Struct, rename="camel"):
    time_series: tuple[_Series, ...] = ()
    execution_errors: tuple[object, ...] = ()


class Subscriptions:
    def __init__(self, source: PubSubSource, setup: Setup) -> None:
        url = source.url or MONITORING
        self._only_project, self._login = source.project, MonitoringLogin(source.google_login, url, setup)
        self._endpoint = HttpEndpoint(url, {}, None, setup, self._login, most_bytes=MAX_SHORT_REPLY_BYTES)

    async def close(self) -> None:
        await self._endpoint.close()

    async def check(self) -> None:
        await self._points(await self._default_project(), "trimtab-login-check", "UndeliveredMessages")

    async def read(self, metric: PubSubMetric) -> Measured:
        *path, subscription = metric.subscription.split("/")
        project = path[1] if path else await self._default_project()
        if self._only_project not in (None, project):
            raise ForbiddenError("the subscription is in another project than the MetricSource's")
        if points := await self._points(project, subscription, metric.measure):
            latest = max(points, key=lambda point: point.interval.end_time)
            return Measured(
                latest.value.int64_value,
                measured_at=latest.interval.end_time.timestamp(),
                includes_work_in_hand=True if metric.measure == "UndeliveredMessages" else None,
            )
        if metric.when_empty == "Zero":
            return Measured(0)
        raise ReadError("Cloud Monitoring has no sample from the last 5 minutes; check the subscription and project")

    async def _default_project(self) -> str:
        project = self._only_project or await self._login.project() or ""
        if not re.fullmatch(PROJECT, project):
            raise ReadError("the login names no project; set project")
        return project

    async def _points(self, project: str, subscription: str, measure: str) -> list[_Point]:
        now = datetime.now(UTC)
        conditions = {
            "metric.type": f"pubsub.googleapis.com/subscription/{_METRICS[measure]}",
            "resource.labels.project_id": project,
            "resource.labels.subscription_id": subscription,
        }
        parameters = {
            "filter": " AND ".join(f'{name} = "{value}"' for name, value in conditions.items()),
            "interval.startTime": f"{now - _OLDEST_SAMPLE:%Y-%m-%dT%H:%M:%SZ}",
            "interval.endTime": f"{now:%Y-%m-%dT%H:%M:%SZ}",
        }
        reply = await self._endpoint.ask(f"/v3/projects/{project}/timeSeries", parameters)
        if reply.status in (403, 404):
            raise ReadError("access is denied; check the project, and grant the login roles/monitoring.viewer in it")
        if reply.status != 200:
            raise reply.refusal
        # Not strict, because Google writes 64-bit numbers as text.
        found = decode(reply.body, _Reply, "the reply is not that of Cloud Monitoring", strict=False)
        if found.execution_errors:
            raise ReadError("Cloud Monitoring's answer is incomplete")
        return [point for series in found.time_series for point in series.points]


connect = Subscriptions
