"""Selenium Grid's sessions, for its browser nodes."""

from typing import Annotated

from pydantic import Field

from trimtab.api.connection import BasicAuth, SecretKey, Tls, Url, optional_url_rule, secret_keys_in
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, Rule, exactly_one_of

_Text = Annotated[str, Field(max_length=128)]


class SeleniumGridSource(Model):
    """One Selenium Grid 4. Set url or urlFrom."""

    url: Url | None = None
    """The address of its GraphQL endpoint, such as http://selenium-hub:4444/graphql."""
    url_from: SecretKey | None = None
    """That address from a Secret, where it may have user:password@ before the host."""
    basic_auth: BasicAuth | None = None
    """A user name and a password. They override those in urlFrom. Neither is sent while their Secret lacks the name."""
    token: SecretKey | None = None
    """A token to send in the Authorization header."""
    token_type: Annotated[str, Field(max_length=64, pattern="^[-_A-Za-z0-9]*$")] = "Bearer"
    """The word before the token."""
    tls: Tls | None = None
    """For an address with https: a private authority, a client certificate, or both."""

    rules = (
        exactly_one_of("url", "url_from"),
        optional_url_rule("http", "https"),
        Rule(
            "token",
            "cannot be set with basicAuth",
            "!has(self.token) || !has(self.basicAuth)",
            lambda source: not (source.token and source.basic_auth),
        ),
    )

    @property
    def optional_keys(self) -> tuple[SecretKey, ...]:
        """Selenium's chart names these even where the Grid has no login, and then leaves their Secret empty."""
        return tuple(secret_keys_in(self.basic_auth))


class SeleniumGridMetric(SourcedMetric):
    """The sessions on one kind of node, plus the nodes that it would take to start those that wait for one."""

    browser_name: _Text = ""
    """The browser that requests ask for, such as chrome."""
    session_browser_name: _Text | None = None
    """The nodes' name for it, where that differs, such as msedge for MicrosoftEdge."""
    browser_version: _Text = ""
    """The nodes' version. Default: only the requests and the nodes that name none count."""
    platform_name: _Text = ""
    """The nodes' platform, such as linux. Default: only the requests and the nodes that name none count."""
    capabilities: Annotated[str, Field(max_length=4096, pattern=r"^\s*[{][\s\S]*[}]\s*$")] | None = None
    """More capabilities that a request and a node must have, as a JSON object."""
    managed_downloads: bool = True
    """Whether the nodes can serve requests with se:downloadsEnabled."""
    sessions_per_node: Annotated[int, Field(ge=1, le=10_000)] = 1
    """The sessions that a new node runs at once."""

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.browser_name, self.browser_version, "sessions")))


KIND = Kind(
    __name__, "SeleniumGrid", SeleniumGridMetric, SeleniumGridSource, manual="hosted-services.md", is_queue=True
)
