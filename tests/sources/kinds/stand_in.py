"""A loopback HTTP server whose answers come from a function, and which can be switched off."""

from tests.sources.mock_prometheus import Answer, MockPrometheus


class StandIn(MockPrometheus):
    down = False

    def __init__(self, tls=None):
        super().__init__(tls)
        self.default = lambda request: Answer(b"hunter2", 503) if self.down else self.answer(request)

    def answer(self, request):
        raise NotImplementedError


def from_zero_to_n_and_back(example, server, set_backlog, cause="HTTP 503"):
    __tracebackhide__ = True
    set_backlog(0)
    example.reaches(0)
    example.source_is("Reachable")
    set_backlog(23)
    example.reaches(3)
    server.down = True
    set_backlog(0)
    example.holds(3, cause)
    server.down = False
    example.reaches(0)
