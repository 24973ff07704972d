"""What goes wrong in a seed's cluster: bursts of several faults at once, with a calm between them.

Each fault returns how long it lasts.
"""

from collections import Counter

from tests.simulation.network import LATENCY

_WATCHED = ("autoscalers", "jobscalers", "jobs", "deployments", "pods", "scalingoverrides", "scaledobjects")


class Faults:
    def __init__(self, world, truth, invariants, random, start_controller, kinds=None):
        self._world, self._network, self._truth, self._invariants = world, world.network, truth, invariants
        self._random, self._start_controller = random, start_controller
        self.counts = Counter()
        # Each seed leaves some out, so that rare ones meet more often.
        self._kinds = kinds or random.sample(FAULTS, random.randint(2, len(FAULTS)))
        self._snapshot, self._replaced = world.server.snapshot(), []
        world.server.hears_of_progress = random.random() < 0.5
        world.network.listeners.append(self._on_request)
        # What is to happen at the next write of a count.
        self._at_next_write = []
        # The kind that the fault which is beginning may single out.
        self._plural = None
        self._plan_burst(random.uniform(0, 200))

    def _plan_burst(self, wait):
        random, loop = self._random, self._world.loop
        length = random.choice([1, 20, 60, 150])
        loop.later(wait * random.random(), self._take_snapshot)
        for _ in range(random.randint(1, 5)):
            # The worst moment is in the middle of a change.
            begin = self._at_next_write.append if random.random() < 0.4 else self._begin
            loop.later(wait + length * random.random(), begin, random.choice(self._kinds))
        loop.later(wait + length + 60, self._at_next_write.clear)
        loop.later(wait + length, self._plan_burst, random.uniform(200, 600))

    def _take_snapshot(self):
        self._snapshot = self._world.server.snapshot()

    def _on_request(self, request):
        if self._at_next_write and request.method != "GET" and request.route.plural in ("deployments", "jobs"):
            # Before it arrives, or before its reply does.
            wait = self._random.choice([0.5, 1.5]) * LATENCY
            self._world.loop.later(wait, self._begin, self._at_next_write.pop(), request.route.plural)

    def _begin(self, fault, plural=None):
        self._plural = plural or self._random.choice(_WATCHED)
        self.counts[fault.__name__] += 1
        self._world.note(f"FAULT {fault.__name__}")
        self._invariants.note_fault(seconds := fault(self))
        self._world.note(f"  for {seconds:.1f} s")

    def _seconds(self):
        """Often near the Lease's own times."""
        return self._random.uniform(*self._random.choice([(0.5, 8), (8, 17), (8, 17), (17, 60), (60, 150)]))

    def _replica(self):
        leader, others = self._world.leader, self._world.running or self._world.replicas
        return leader if leader and self._random.random() < 0.8 else self._random.choice(others)

    def _some_requests(self):
        replica, plural = self._replica(), self._random.choice([self._plural, self._plural, "leases"])
        choices = {
            "all": lambda request: True,
            f"all of {replica.name}": lambda request: request.process is replica,
            "writes": lambda request: request.method != "GET",
            "writes but the Lease's": lambda request: request.method != "GET" and request.route.plural != "leases",
            "statuses": lambda request: request.route.subresource == "status",
            "counts": lambda request: request.method != "GET" and request.route.plural in ("deployments", "jobs"),
            plural: lambda request: request.route.plural == plural,
        }
        name = self._random.choice(["all", *choices])
        self._world.note(f"  of requests: {name}")
        return choices[name], name in _WATCHED

    def _trouble(self, effect, lag=0.0):
        seconds, (hits, is_of_one_kind) = self._seconds(), self._some_requests()
        self._network.add_fault(effect, seconds, hits, lag)
        if is_of_one_kind and effect not in ("lag", 429, 500, 503):
            self._invariants.note_unanswered_watch(seconds)
        return seconds

    def _take_the_server_down(self, seconds):
        self._network.add_fault("refuse", seconds)
        self._world.server.end_watches()
        self._world.loop.later(seconds, self._world.server.compact)
        # It answers before it has loaded the roles.
        without_roles = self._random.uniform(0, 2)
        self._world.loop.later(seconds, self._network.add_fault, 403, without_roles)
        return seconds + without_roles

    def _replace(self, replica, signal):
        if replica in self._replaced:
            return 0
        self._replaced.append(replica)
        self._world.note(f"  {replica.name}")
        signal()
        wait = self._random.uniform(1, 40)
        self._world.loop.later(wait, self._start_controller)
        return wait

    # The API server and the network

    def stall(self):
        return self._trouble("stall")

    def lag(self):
        return self._trouble("lag", self._random.choice([0.1, 0.7, 2.4]))

    def lose_replies(self):
        return self._trouble("lose reply")

    def lose_requests(self):
        return self._trouble("lose request")

    def answer_with_errors(self):
        return self._trouble(self._random.choice([429, 500, 503, "refuse"]))

    def silence_watches(self):
        plural, seconds = self._random.choice([self._plural, self._plural, None]), self._random.uniform(1, 60)
        self._world.note(f"  of {plural or 'all kinds'}")
        self._network.silence_watches(seconds, lambda request: plural in (None, request.route.plural))
        self._invariants.note_unanswered_watch(seconds)
        if self._random.random() < 0.5:
            # So that they come back to a 410.
            self._world.loop.later(seconds, self._world.server.compact)
        return seconds

    def restart_the_server(self):
        return self._take_the_server_down(self._seconds())

    def restore_etcd(self):
        # No restore is quicker than the time for which a Lease is trusted.
        seconds = self._take_the_server_down(self._random.uniform(12, 40))
        self._invariants.note_fault(seconds)
        self._world.server.restore(self._snapshot)
        self._invariants.note_lost_history()
        return seconds

    def delete_the_lease(self):
        for lease in list(self._world.server.objects["Lease"].values()):
            self._world.api.delete(lease)
        return 0

    def jump_the_clock(self):
        seconds = self._random.choice([-120, -20, -4, 4, 20, 120, 3600])
        self._world.note(f"  by {seconds} s")
        self._truth.refresh()
        self._world.jump_clock(seconds)
        self._truth.refresh()
        # Until then, some of what is stored has a date in the future.
        return max(-seconds, 0)

    # The controller's processes

    def crash(self):
        return self._replace(replica := self._replica(), replica.kill)

    def terminate(self):
        return self._replace(replica := self._replica(), replica.stop)

    def freeze_a_process(self):
        replica, seconds = self._replica(), self._seconds()
        self._world.note(f"  {replica.name}")
        if replica.alive:
            replica.freeze()
            self._world.loop.later(seconds, replica.thaw)
        return seconds


FAULTS = [
    Faults.stall,
    Faults.lag,
    Faults.lose_replies,
    Faults.lose_requests,
    Faults.answer_with_errors,
    Faults.silence_watches,
    Faults.restart_the_server,
    Faults.restore_etcd,
    Faults.delete_the_lease,
    Faults.jump_the_clock,
    Faults.crash,
    Faults.terminate,
    Faults.freeze_a_process,
]
