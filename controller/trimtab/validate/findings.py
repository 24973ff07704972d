"""What a check has to say."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from trimtab.manifests.manifest import ManifestError


@dataclass
class Findings:
    """Each line starts with its place. Only faults fail the check."""

    faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    checked: int = 0
    passed_over: int = 0

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Notes an error's faults, so that the checks after it still run."""
        try:
            yield
        except ManifestError as error:
            self.faults += str(error).splitlines()
