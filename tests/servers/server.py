"""What the sandbox's servers share."""

from abc import ABC, abstractmethod
from typing import Self

from trimtab.tools.sandbox.processes import Process


class Server(ABC):
    """Runs for the length of a `with` block. Within it, a test may kill it and start it again."""

    process: Process

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @abstractmethod
    def start(self) -> None: ...

    def kill(self) -> None:
        self.process.kill()
