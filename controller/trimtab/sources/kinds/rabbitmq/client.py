"""The messages in a RabbitMQ queue, by the protocol that the source's address names."""

from trimtab.sources.interface import Connection, Setup
from trimtab.sources.kinds.rabbitmq import RabbitMQSource
from trimtab.sources.kinds.rabbitmq.address import address_of
from trimtab.sources.kinds.rabbitmq.amqp import Amqp
from trimtab.sources.kinds.rabbitmq.management import Management


def connect(source: RabbitMQSource, setup: Setup) -> Connection:
    address = address_of(source, setup)
    return (Amqp if address.url.startswith("amqp") else Management)(address, source.tls, setup)
