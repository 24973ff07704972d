"""The ScalingOverride's spec."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from trimtab.api.model import Count, DnsSubdomain, Model, Rule

Action = Literal["Freeze", "FreezeScaleDown", "Pin"]
LONGEST_REASON, LONGEST_AUTHOR = 256, 256


class ScalingOverrideSpec(Model):
    """What to hold, until when, and why."""

    action: Action
    """Freeze holds the counts where they are. FreezeScaleDown still lets them rise. Pin holds one at `replicas`."""
    replicas: Count | None = None
    """The count of a Pin."""
    name: DnsSubdomain | None = None
    """The Autoscaler or JobScaler to cover, in this namespace. Default: all of them."""
    all_namespaces: bool | None = None
    """Cover the whole cluster. Outside the controller's namespace, an override covers only its own namespace."""
    until: AwareDatetime
    """When it ends, such as 2027-03-01T09:00:00Z. The controller then deletes it."""
    reason: Annotated[str, Field(min_length=1, max_length=LONGEST_REASON)]
    """Why, for whoever finds it."""
    author: Annotated[str, Field(min_length=1, max_length=LONGEST_AUTHOR)]
    """Whom to ask about it."""

    rules = (
        Rule(
            "replicas",
            "must be set when action is Pin, and only then",
            "(self.action == 'Pin') == has(self.replicas)",
            lambda spec: (spec.action == "Pin") == (spec.replicas is not None),
        ),
        Rule(
            "name",
            "must be set when action is Pin",
            "self.action != 'Pin' || has(self.name)",
            lambda spec: spec.action != "Pin" or spec.name is not None,
        ),
        Rule(
            "allNamespaces",
            "cannot be combined with name",
            "!has(self.name) || !has(self.allNamespaces) || !self.allNamespaces",
            lambda spec: not (spec.name and spec.all_namespaces),
        ),
    )
