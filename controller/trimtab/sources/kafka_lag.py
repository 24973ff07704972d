"""Moved to trimtab.sources.kinds."""

from trimtab.sources.kinds.kafka.lag import NO_OFFSET as NO_OFFSET
from trimtab.sources.kinds.kafka.lag import Offsets as Offsets
from trimtab.sources.kinds.kafka.lag import group_lag as group_lag
