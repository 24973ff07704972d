"""What KEDA 2.20.2 and the HPA of Kubernetes 1.34 did, one situation a line.

`counts` has the seconds at which the count changed, and the new count. For a ScaledJob that is the Jobs started so far.
"""

import json
from pathlib import Path

from tests.differential.keda.situations import SITUATIONS

_PATH = Path(__file__).with_name("recording.jsonl")


def load():
    return {entry["name"]: entry for entry in map(json.loads, _PATH.read_text().splitlines())}


def outdated():
    recorded = load()
    return [each for name, each in SITUATIONS.items() if recorded.get(name, {}).get("digest") != each.digest]


def save(situation, result):
    entries = load() | {situation.name: {"name": situation.name, "digest": situation.digest, **result}}
    lines = (json.dumps(entries[name], separators=(",", ":")) for name in SITUATIONS if name in entries)
    _PATH.write_text("".join(f"{line}\n" for line in lines))
