"""States of real servers, in which KEDA's values were recorded and Trimtab's are compared.

Each module `values_NAME.py` here has an async generator `states(place)`. It starts its servers, brings them into one
state after another, and yields a `State` for each. KEDA's answers are in `values_NAME.json`.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

from tests.tools.convert.converting import authentication, holder, scaled_object, trigger, uses_login

_HERE = Path(__file__).parent
NAMES = sorted(path.stem.removeprefix("values_") for path in _HERE.glob("values_*.py"))


@dataclass
class Place:
    directory: Path
    # Gives the API client and the namespace of the ScaledObjects. In a test, that starts a control plane.
    cluster: Callable[[], tuple]


@dataclass
class State:
    name: str
    type: str
    metadata: dict
    # The parameters of a TriggerAuthentication.
    login: dict = field(default_factory=dict)
    # Work in hand that Trimtab counts and KEDA does not. Such a departure is in the manual.
    unseen_by_keda: int = 0

    def objects(self):
        """The ScaledObject is last."""
        secrets = [holder("Secret", f"{name.lower()}-secret", k=value) for name, value in self.login.items()]
        given = scaled_object(trigger(self.type, uses_login(), **self.metadata), pollingInterval=1)
        return [*secrets, authentication(*self.login), given]


def states_of(name, place):
    return import_module(f"{__package__}.values_{name}").states(place)


def load(name):
    """By state, KEDA's value and whether that was active; or None where KEDA failed."""
    return json.loads((_HERE / f"values_{name}.json").read_text())


def save(name, answers):
    lines = ",\n".join(f"  {json.dumps(state)}: {json.dumps(answer)}" for state, answer in answers.items())
    (_HERE / f"values_{name}.json").write_text(f"{{\n{lines}\n}}\n")
