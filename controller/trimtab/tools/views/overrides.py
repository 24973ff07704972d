"""The freezes and pins that the user can see, for `status` and the commands that make and end them."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from trimtab.api import GROUP
from trimtab.terminal import clock, printable
from trimtab.tools.kubectl import Kubectl, KubectlError

if TYPE_CHECKING:
    from trimtab.api.scaling_override import ScalingOverrideSpec

OVERRIDES = f"scalingoverrides.{GROUP}"


class Listed(NamedTuple):
    namespace: str
    name: str
    spec: "ScalingOverrideSpec"

    @property
    def is_in_force(self) -> bool:
        return self.spec.until > datetime.now(UTC)

    def __str__(self) -> str:
        spec = self.spec
        verb = {"Freeze": "frozen", "FreezeScaleDown": "scale-down frozen", "Pin": f"pinned at {spec.replicas}"}
        what = f"{self.namespace}/{spec.name}" if spec.name else f"namespace {self.namespace}"
        if spec.all_namespaces:
            what = f"all namespaces of the controller in {self.namespace}"
        until = clock(spec.until, datetime.now(UTC))
        return printable(f"{what}: {verb[spec.action]} by {spec.author} until {until}: {spec.reason}")


def list_overrides(kubectl: Kubectl) -> list[Listed]:
    found = []
    for each in kubectl.get(OVERRIDES)["items"]:
        # The models are slow to load, and most of the time there is no override.
        from trimtab.api.scaling_override import ScalingOverrideSpec

        with suppress(ValueError):
            spec = ScalingOverrideSpec.model_validate(each["spec"], extra="ignore")
            found.append(Listed(each["metadata"]["namespace"], each["metadata"]["name"], spec))
    return found


def override_lines(kubectl: Kubectl) -> list[str]:
    """None where the CRD or the right is missing. The status of each scaler that one covers names it all the same."""
    try:
        return [str(each) for each in list_overrides(kubectl) if each.is_in_force]
    except KubectlError:
        return []
