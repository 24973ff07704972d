"""RabbitMQ queues."""

import re
from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls, Url, optional_url_rule
from trimtab.api.kind import Kind
from trimtab.api.logins import WHOLE_OAUTH2, AzureIdentity, OAuth2
from trimtab.api.metric_base import QueueMetric
from trimtab.api.model import Model, Rule, exactly_one_of
from trimtab.api.queue_pattern import QueuePattern

# Any name but "." and "..", which would not stay one segment of a URL's path.
RabbitMQName = Annotated[str, Field(max_length=255, pattern="^([^.]|[.][^.]|[.][.][\\s\\S])")]

# No URL, since that is how Azure's own services are named. The token exchange is the one of them under api://.
_APPLICATION = "^([0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}|api://[-._A-Za-z0-9]+)(/[-._A-Za-z0-9]*)*$"
_TOKEN_EXCHANGE = "azureadtokenexchange"
_AMQP_WITH_PATH = "^amqps?://[^/]*/."
_MEASURES_IN_WORDS = {
    "PublishRate": "publish rate of ",
    "DeliverRate": "delivery rate of ",
    "PublishToDeliverRatio": "publish-to-delivery ratio of ",
    "ConsumptionTime": "consumption time of ",
}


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
    oauth2: OAuth2 | None = None
    """Log in to the management API with OAuth2 client credentials, in place of username and password."""
    azure_identity: AzureIdentity | None = None
    """Log in to the management API with a token from Microsoft Entra, over https. It needs its own clientId."""
    azure_resource: Annotated[str, Field(max_length=256, pattern=_APPLICATION)] | None = None
    """What that token is for: the ID of the broker's application, or its URI, as api://NAME."""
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
            "set both username and password; only urlFrom or a token can do without them",
            "has(self.username) == has(self.password) && (has(self.password) || has(self.urlFrom)"
            " || has(self.oauth2) || has(self.azureIdentity))",
            lambda source: (
                (source.username is None) == (source.password is None)
                and bool(source.password or source.url_from or source.oauth2 or source.azure_identity)
            ),
        ),
        WHOLE_OAUTH2,
        Rule(
            "azureResource",
            "must be set with azureIdentity, and only then, and must be the broker's own application",
            "has(self.azureIdentity) == has(self.azureResource)"
            f" && !(has(self.azureResource) && self.azureResource.lowerAscii().contains('{_TOKEN_EXCHANGE}'))",
            lambda source: (
                (source.azure_identity is None) == (source.azure_resource is None)
                and _TOKEN_EXCHANGE not in (source.azure_resource or "").lower()
            ),
        ),
        Rule(
            "azureIdentity",
            "needs clientId and a url that starts with https://, and cannot be set with another login",
            "!has(self.azureIdentity) || (has(self.azureIdentity.clientId) && !has(self.password) && !has(self.oauth2)"
            " && (!has(self.url) || self.url.startsWith('https://')))",
            lambda source: (
                source.azure_identity is None
                or (
                    source.azure_identity.client_id is not None
                    and not (source.password or source.oauth2)
                    and (source.url or "https://").startswith("https://")
                )
            ),
        ),
        Rule(
            "oauth2",
            "needs the management API's url, and cannot be set with password",
            "!has(self.oauth2) || (!has(self.password) && (!has(self.url) || self.url.startsWith('http')))",
            lambda source: not source.oauth2 or (not source.password and (source.url or "http").startswith("http")),
        ),
        Rule(
            "tls",
            "needs a url that starts with https:// or amqps://",
            "!has(self.tls) || !has(self.url) || self.url.startsWith('https://') || self.url.startsWith('amqps://')",
            lambda source: source.tls is None or source.url is None or source.url.startswith(("https://", "amqps://")),
        ),
    )


class RabbitMQMetric(QueueMetric):
    """The messages in a RabbitMQ queue. Set queue or queues."""

    queue: RabbitMQName | None = None
    """The queue's name, in the source's virtual host."""
    queues: QueuePattern | None = None
    """Every queue whose name has a match for a regular expression, whatever its case. It needs the management API."""
    include_unacknowledged: bool = True
    """Whether messages that workers hold count, so that busy workers stay. Over AMQP, only Celery's are seen."""
    framework: Literal["Celery", "None"] | None = None
    """Celery also counts the tasks that its workers are running. Default: Celery, if its exchanges are found."""
    measure: Literal["Messages", "PublishRate", "DeliverRate", "PublishToDeliverRatio", "ConsumptionTime"] | None = None
    """Messages, the default; the messages a second that enter or leave the queue; the first of those rates over the
    second; or the seconds that delivering the messages would take. All but Messages need the management API."""

    rules = (
        *QueueMetric.rules,
        exactly_one_of("queue", "queues"),
        Rule(
            "queues",
            "cannot be set with startWithinSeconds or framework: Celery, which need one queue",
            "!has(self.queues) || "
            "!(has(self.startWithinSeconds) || (has(self.framework) && self.framework == 'Celery'))",
            lambda block: not (block.queues and (block.start_within_seconds or block.framework == "Celery")),
        ),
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
    def reading_uses_thresholds(self) -> bool:
        return self.measure in ("PublishToDeliverRatio", "ConsumptionTime")

    @property
    def label(self) -> str:
        what = _MEASURES_IN_WORDS.get(self.measure or "", "")
        return f"{what}queues {self.queues}" if self.queues else f"{what}queue {self.queue}"


KIND = Kind(
    __name__,
    "RabbitMQ",
    RabbitMQMetric,
    RabbitMQSource,
    manual="queues.md",
    is_queue=True,
    extra="rabbitmq",
    libraries=("aio_pika", "aiormq", "pamqp"),
    finds_busy_pods=True,
)
