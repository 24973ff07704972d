"""Moved to trimtab.sources.kinds."""

from trimtab.sources.kinds.redis.client import MOST_COUNTED_ENTRIES as MOST_COUNTED_ENTRIES
