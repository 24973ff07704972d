"""A queue in which tenants take turns."""

from collections import OrderedDict, deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Turns(Generic[T]):
    """First in, first out for each tenant, and one item from each tenant in rotation."""

    def __init__(self) -> None:
        self._by_tenant: OrderedDict[Hashable, deque[T]] = OrderedDict()
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def add(self, tenant: Hashable, item: T) -> None:
        self._by_tenant.setdefault(tenant, deque()).append(item)
        self._length += 1

    def take(self, eligible: Callable[[Hashable], bool] = lambda _: True) -> T | None:
        """The next item of a tenant that is eligible. The others keep their places."""
        for tenant, items in self._by_tenant.items():
            if eligible(tenant):
                item = items.popleft()
                self._length -= 1
                if items:
                    self._by_tenant.move_to_end(tenant)
                else:
                    del self._by_tenant[tenant]
                return item
        return None
