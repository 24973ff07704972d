import asyncio

import pytest

from tests.support.waiting import eventually
from trimtab.kube.cache import NotReadyError
from trimtab.kube.discovery import Discovery
from trimtab.kube.targets import TargetKey, Targets


async def test_ending_a_watch_releases_whoever_waits_for_its_listing(proxy, client):
    targets, listing = (
        Targets(client, Discovery(client), (), asyncio.create_task),
        proxy.fail("/deployments", hold="request"),
    )
    resolving = asyncio.create_task(targets.resolve("apps", "Deployment"))
    await asyncio.to_thread(eventually, lambda: listing.struck)
    await targets.follow_only(())
    with pytest.raises(NotReadyError):
        await targets.scale(await resolving, TargetKey("default", "apps", "deployment", "web"))
