"""Moved to trimtab.sources.kinds."""

from trimtab.sources.kinds.rabbitmq import RabbitMQSource as RabbitMQSource
