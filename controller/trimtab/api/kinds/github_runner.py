"""The jobs of GitHub Actions, for self-hosted runners."""

from typing import Annotated, Literal

from pydantic import Field

from trimtab.api.connection import SecretKey, Tls, Url, tls_needs_scheme, url_rule
from trimtab.api.kind import Kind
from trimtab.api.metric_base import SourcedMetric
from trimtab.api.model import Model, exactly_one_of
from trimtab.api.rationed import RationedQueues

MOST_REPOSITORIES = 2000
# Any name but "." and "..", which would not stay one segment of a URL's path.
REPOSITORY = "^[.]*[-_A-Za-z0-9][-._A-Za-z0-9]*$"
_Name = Annotated[str, Field(max_length=100, pattern=REPOSITORY)]


class GitHubApp(Model):
    """An installation of a GitHub App."""

    id: Annotated[str, Field(max_length=64, pattern="^[.A-Za-z0-9]+$")]
    """The App's ID, or its client ID."""
    installation_id: Annotated[str, Field(pattern="^[0-9]{1,19}$")]
    """The installation's ID."""
    private_key: SecretKey
    """The App's private key, in PEM."""


class GitHubRunnerSource(RationedQueues):
    """The repositories of one owner on GitHub. Set token or app. Either needs to read Actions and metadata."""

    url: Url = "https://api.github.com"
    """The API's address. GitHub Enterprise Server's ends in /api/v3."""
    owner: _Name
    """The organization or the user."""
    owner_type: Literal["Organization", "User"] = "Organization"
    """Which of the two it is. GitHub lists only a user's public repositories, so name the others in the metric."""
    token: SecretKey | None = None
    """A personal access token."""
    app: GitHubApp | None = None
    """Log in as a GitHub App."""
    tls: Tls | None = None
    """A private authority, a client certificate, or both."""

    rules = (url_rule("http", "https"), tls_needs_scheme("https"), exactly_one_of("token", "app"))


class GitHubRunnerMetric(SourcedMetric):
    """The queued and running jobs of GitHub Actions that a pool of runners can take."""

    repositories: Annotated[tuple[_Name, ...], Field(min_length=1, max_length=MOST_REPOSITORIES)] | None = None
    """Their names, without the owner's. Default: all of the owner's."""
    labels: Annotated[tuple[Annotated[str, Field(max_length=256)], ...], Field(max_length=100)] | None = None
    """The runners' labels. A job counts if they have each label that it asks for."""
    default_labels: bool = True
    """Whether the runners also have the labels self-hosted, linux and x64."""
    include_unlabeled: bool = True
    """Whether a job counts that asks for no label, as one does that names only a group of runners."""

    @property
    def label(self) -> str:
        return f"GitHub jobs for {', '.join(self.labels)}"[:120] if self.labels else "GitHub jobs"


# Most readings send no request, and those that do have their own limit.
KIND = Kind(
    __name__,
    "GitHubRunner",
    GitHubRunnerMetric,
    GitHubRunnerSource,
    manual="hosted-services.md",
    is_queue=True,
    concurrency=256,
)
