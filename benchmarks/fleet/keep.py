"""Keeps a fleet up, with surges that repeat, for a controller that is started by hand."""

import itertools
import random
import time

from benchmarks.fleet.cluster import FleetCluster
from benchmarks.fleet.contenders import contender
from benchmarks.fleet.experiment import churning, progress
from benchmarks.fleet.plan import Plan
from benchmarks.fleet.samples import SCRAPE_INTERVAL
from benchmarks.fleet.scale_watch import scale_writes
from benchmarks.fleet.surges import Reactions, surge, tenths
from benchmarks.fleet.workloads import PERIOD


def keep(cluster: FleetCluster, plan: Plan) -> None:
    player, chance = contender(plan.contenders[0], cluster), random.Random(plan.seed)
    cluster.put(player.stamp, cluster.workloads)
    print(f"export KUBECONFIG={cluster.write_kubeconfig(cluster.credentials.tokens[player.user])}", flush=True)
    progress(f"the fleet is up, with one {player.stamp.kind} for each workload; Ctrl-C ends it")

    with scale_writes(cluster.api, cluster.usual_replicas) as writes, churning(cluster, plan):
        for tenth in itertools.cycle(tenths(cluster.workloads, chance, plan.surge_size)):
            time.sleep(plan.steady + chance.uniform(0, PERIOD))
            progress("surge")
            writes.clear()
            surged_at = surge(cluster.loads, tenth, plan, chance)
            time.sleep(max(surged_at.values()) + SCRAPE_INTERVAL - time.monotonic())
            reactions = Reactions.judge(surged_at, writes.copy(), SCRAPE_INTERVAL, plan.replicas)
            p50, p99 = (
                "none" if seconds is None else f"{seconds:.2f} s" for seconds in map(reactions.percentile, (50, 99))
            )
            progress(
                f"reaction p50 {p50}, p99 {p99}; {reactions.missing} of {reactions.surged} had none within "
                f"{SCRAPE_INTERVAL} s; {len(reactions.wrong_writes)} wrong writes"
            )
            cluster.reset_loads(tenth)
            # A decision on the doubled load may be under way, and would undo the reset.
            time.sleep(PERIOD)
            cluster.reset_replicas(tenth)
