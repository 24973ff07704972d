"""Moved to trimtab.sources.kinds."""

from trimtab.sources.kinds.rabbitmq.address import Address as Address
from trimtab.sources.kinds.rabbitmq.address import address_of as address_of
