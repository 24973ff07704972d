"""RabbitMQ queues."""

import re
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls, Url, optional_url_rule
from trimtab.api.kind import Kind
from trimtab.api.metric_base import QueueMetric
from trimtab.api.model import Model, Rule, exactly_one_of

# Any name but "." and "..", which would not stay one segment of a URL's path.
RabbitMQName = Annotated[str, Field(max_length=255, pattern="^([^.]|[.][^.]|[.][.][\\s\\S])")]

_AMQP_WITH_PATH = "^amqps?://[^/]*/."


class RabbitMQSource(Model):
    """One virtual host of a RabbitMQ cluster. Set url or urlFrom."""

    url: Url | None = None
    """The management API's address before /api, such as http://rabbitmq:15672. Or amqp://host[:port], which shows no
    unacknowledged messages. https:// and amqps:// use TLS."""
    url_from: SecretKey | None = None
    """The address from a Secret, as scheme://[user:password@]host[:port][/prefix][/vhost]. A query is ignored."""
    vhost: RabbitMQName | None = None
    """The virtual host. Default: the one in urlFrom, else /."""
    username: SecretKey | None = None
    """The user name. It overrides one in urlFrom."""
    password: SecretKey | None = None
    """The password."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both."""

    rules = (
        exactly_one_of("url", "url_from"),
        optional_url_rule("http", "https", "amqp", "amqps"),
        Rule(
            "url",
            "an AMQP address has no path; set vhost",
            f"!has(self.url) || !self.url.matches('{_AMQP_WITH_PATH}')",
            lambda source: not re.match(_AMQP_WITH_PATH, source.url or ""),
        ),
        Rule(
            "password",
            "set both username and password; only urlFrom can do without them",
            "has(self.username) == has(self.password) && (has(self.password) || has(self.urlFrom))",
            lambda source: (
                (source.username is None) == (source.password is None) and bool(source.password or source.url_from)
            ),
        ),
        Rule(
            "tls",
            "needs a url that starts with https:// or amqps://",
            "!has(self.tls) || !has(self.url) || self.url.startsWith('https://') || self.url.startsWith('amqps://')",
            lambda source: source.tls is None or source.url is None or source.url.startswith(("https://", "amqps://")),
        ),
    )


class RabbitMQMetric(QueueMetric):
    """The messages in a RabbitMQ queue."""

    queue: RabbitMQName
    """The queue's name, in the source's virtual host."""
    include_unacknowledged: bool = True
    """Whether messages that workers hold count, so that busy workers stay. Over AMQP, only Celery's are seen."""
    framework: Literal["Celery", "None"] | None = None
    """Celery also counts the tasks that its workers are running. Default: Celery, if its exchanges are found."""
    measure: Literal["Messages", "PublishRate", "DeliverRate"] | None = None
    """Messages, the default, or the messages a second that enter or leave the queue. Rates need the management API."""

    rules = (
        *QueueMetric.rules,
        Rule(
            "startWithinSeconds",
            "needs a count of messages that includes the unacknowledged ones",
            "!has(self.startWithinSeconds) || "
            "(self.includeUnacknowledged && (!has(self.measure) || self.measure == 'Messages'))",
            lambda block: (
                not block.start_within_seconds or (block.include_unacknowledged and block.measure in (None, "Messages"))
            ),
        ),
    )

    @property
    def label(self) -> str:
        rate = {"PublishRate": "publish rate of ", "DeliverRate": "delivery rate of "}.get(self.measure or "", "")
        return f"{rate}queue {self.queue}"


KIND = Kind(
    __name__,
    "RabbitMQ",
    RabbitMQMetric,
    RabbitMQSource,
    manual="queues.md",
    extra="rabbitmq",
    libraries=("aio_pika", "aiormq", "pamqp"),
    finds_busy_pods=True,
)
