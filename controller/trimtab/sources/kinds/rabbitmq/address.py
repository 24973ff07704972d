"""Where a RabbitMQ source points, once its Secrets are known."""

from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from trimtab.sources.interface import SecretError, Setup
from trimtab.sources.kinds.rabbitmq import RabbitMQSource


@dataclass(frozen=True)
class Address:
    # With no login in it.
    url: str
    vhost: str
    username: str = field(repr=False)
    password: str = field(repr=False)


def address_of(source: RabbitMQSource, setup: Setup) -> Address:
    login = (setup.text(source.username), setup.text(source.password)) if source.username and source.password else None
    if source.url_from is None:
        assert source.url and login
        return Address(source.url.rstrip("/"), source.vhost or "/", *login)

    unusable = SecretError(
        f"{source.url_from} must be scheme://[user:password@]host[:port][/vhost], percent-encoded;"
        f" the scheme is {'https or amqps, since tls is set' if source.tls else 'http, https, amqp or amqps'}"
    )
    try:
        parts = urlsplit(setup.text(source.url_from).strip())
        # The last segment is the virtual host, and an empty one means /. The query is dropped: a client would take
        # its options, some of which name files.
        prefix, _, last = parts.path.rpartition("/")
        url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{prefix.rstrip('/')}"
        vhost = source.vhost or unquote(last) or "/"
        # What a Secret says is held to the rules of what the spec says.
        RabbitMQSource(url=url, vhost=vhost, username=source.url_from, password=source.url_from, tls=source.tls)
    except ValueError:
        raise unusable from None
    # What follows a password's unencoded ? or # would be lost, and its start taken for the host.
    if parts.fragment or "@" in parts.query:
        raise unusable
    if login:
        return Address(url, vhost, *login)
    if not (parts.username and parts.password):
        raise SecretError(f"{source.url_from} has no login; add one, or set username and password")
    return Address(url, vhost, unquote(parts.username), unquote(parts.password))
