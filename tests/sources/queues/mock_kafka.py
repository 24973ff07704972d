"""librdkafka's mock cluster, which speaks Kafka's protocol on loopback, and a gate that adds TLS and SASL to it."""

import base64
import ctypes
import hashlib
import hmac
import socket
import socketserver
import struct
import threading
from contextlib import suppress
from ctypes import byref, c_char_p, c_int16, c_int64, c_size_t, c_void_p

from confluent_kafka import Consumer, Producer, TopicPartition, cimpl

from tests.sources.queues.support import PASSWORD, SECRETS, USER, server_context
from trimtab.tools.sandbox.ports import LOOPBACK

FETCH, LIST_OFFSETS, METADATA, OFFSET_FETCH, FIND_COORDINATOR = 1, 2, 3, 9, 10
SASL_HANDSHAKE, API_VERSIONS, SASL_AUTHENTICATE = 17, 18, 36
_ALL = b"\xff" * 4
# Python's binding has no controls for the mock, but the library that it links to has.
_C = ctypes.CDLL(cimpl.__file__)
_C.rd_kafka_new.restype = _C.rd_kafka_mock_cluster_new.restype = c_void_p
_C.rd_kafka_mock_cluster_bootstraps.restype = c_char_p
_C.rd_kafka_mock_get_requests.restype = ctypes.POINTER(c_void_p)
_C.rd_kafka_mock_request_api_key.restype = c_int16


class MockKafka:
    """Brokers are numbered from 1."""

    def __init__(self, brokers):
        self._handle = c_void_p(_C.rd_kafka_new(0, None, ctypes.create_string_buffer(256), c_size_t(256)))
        self._cluster = c_void_p(_C.rd_kafka_mock_cluster_new(self._handle, brokers))
        self.addresses = _C.rd_kafka_mock_cluster_bootstraps(self._cluster).decode().split(",")
        self.client_settings = {"bootstrap.servers": ",".join(self.addresses), "log_level": 0}
        self.topics = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _C.rd_kafka_mock_cluster_destroy(self._cluster)
        _C.rd_kafka_destroy(self._handle)

    def control(self, function, *arguments):
        """Call rd_kafka_mock_FUNCTION."""
        arguments = [each.encode() if isinstance(each, str) else each for each in arguments]
        getattr(_C, f"rd_kafka_mock_{function}")(self._cluster, *arguments)

    def create(self, topic, partitions):
        self.topics[topic] = partitions
        self.control("topic_create", topic, partitions, 1)
        for partition in range(partitions):
            self.control("partition_set_leader", topic, partition, partition % len(self.addresses) + 1)

    def produce(self, topic, *counts, transactional=False):
        """So many messages to each partition, in order."""
        producer = Producer(self.client_settings | ({"transactional.id": "test"} if transactional else {}))
        if transactional:
            producer.init_transactions(60)
            producer.begin_transaction()
        for partition, count in enumerate(counts):
            for _ in range(count):
                producer.produce(topic, b"x", partition=partition)
        assert producer.flush(60) == 0
        if transactional:
            producer.commit_transaction(60)

    def commit(self, topic, group, *offsets):
        consumer = Consumer(self.client_settings | {"group.id": group})
        positions = [TopicPartition(topic, partition, offset) for partition, offset in enumerate(offsets)]
        consumer.commit(offsets=positions, asynchronous=False)
        consumer.close()

    def delete_before(self, topic, partition, offset):
        self.control("partition_delete_records", topic, partition, c_int64(offset))

    def fail_next(self, api_key, code):
        self.control("push_request_errors_array", c_int16(api_key), c_size_t(1), (ctypes.c_int * 1)(code))

    def requested_apis(self):
        """Since `control("start_request_tracking")`."""
        count = c_size_t()
        requests = _C.rd_kafka_mock_get_requests(self._cluster, byref(count))
        return {_C.rd_kafka_mock_request_api_key(c_void_p(requests[n])) for n in range(count.value)}


class Gate(socketserver.ThreadingTCPServer):
    """Stands before a cluster of one broker, which then advertises it. Passes on those who log in over TLS."""

    daemon_threads = True

    def __init__(self, kafka, mechanism):
        super().__init__((LOOPBACK, 0), _Visit)
        self.mechanism, self.context, self.logins = mechanism, server_context(), 0
        self.topics = kafka.topics
        self.broker = (LOOPBACK, int(kafka.addresses[0].rpartition(":")[2]))
        self.address = f"{LOOPBACK}:{self.server_address[1]}"
        kafka.control("broker_set_host_port", 1, *self.server_address)
        kafka.client_settings = {
            "bootstrap.servers": self.address,
            "security.protocol": "sasl_ssl",
            "ssl.ca.pem": SECRETS["ca"].decode(),
            "sasl.mechanism": mechanism,
            "sasl.username": USER,
            "sasl.password": PASSWORD,
            "log_level": 0,
        }
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Visit(socketserver.BaseRequestHandler):
    def handle(self):
        gate = self.server
        with (
            suppress(OSError, EOFError),
            gate.context.wrap_socket(self.request, server_side=True) as self.client,
            socket.create_connection(gate.broker) as broker,
            self.client.makefile("rb") as self.requests,
            broker.makefile("rb") as replies,
        ):

            def relay(request):
                # The mock cluster knows no request for all of a group's offsets, so name the partitions for it.
                if request[:2] == OFFSET_FETCH.to_bytes(2) and request.endswith(_ALL):
                    request = request.removesuffix(_ALL) + _topic_array(gate.topics)
                _send(broker, request)
                return _receive(replies)

            # Version 0 of the answer is the simplest to add to, and a client that is refused falls back to it.
            while (request := _receive(self.requests))[2:4] > b"\0\2":
                _send(self.client, request[4:8] + struct.pack(">hi3h", 35, 1, API_VERSIONS, 0, 0))
            versions = relay(request)
            (count,) = struct.unpack(">i", versions[6:10])
            added = struct.pack(">i6h", count + 2, SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 0)
            versions = versions[:6] + added + versions[10:]
            _send(self.client, versions)
            if self._log_in():
                gate.logins += 1
                while True:
                    _send(self.client, relay(_receive(self.requests)))

    def _log_in(self):
        mechanism = self.server.mechanism.encode()
        offered = self._next(SASL_HANDSHAKE)[2:] == mechanism
        self._answer(struct.pack(">hih", 0 if offered else 33, 1, len(mechanism)) + mechanism)
        if not offered:
            return False
        first = self._next(SASL_AUTHENTICATE)[4:].decode()
        if mechanism == b"PLAIN":
            return self._conclude(first.split("\0")[1:] == [USER, PASSWORD], "")

        if mechanism == b"OAUTHBEARER":
            # RFC 7628: a refusal comes as a challenge.
            accepted = first == "n,,\x01auth=Bearer hunter2-token\x01cluster=a=1\x01\x01"
            self._conclude(True, "" if accepted else '{"status":"invalid_token"}')
            return accepted

        # RFC 5802.
        digest, bare = f"sha{self.server.mechanism[-3:]}", first.split(",", 2)[2]
        fields = dict(each.split("=", 1) for each in bare.split(","))
        challenge = f"r={fields['r']}gate,s={base64.b64encode(b'salt').decode()},i=4096"
        self._conclude(True, challenge)
        final, _, proof = self._next(SASL_AUTHENTICATE)[4:].decode().rpartition(",p=")
        transcript = f"{bare},{challenge},{final}".encode()
        salted = hashlib.pbkdf2_hmac(digest, PASSWORD.encode(), b"salt", 4096)
        client_key, server_key = (hmac.digest(salted, name, digest) for name in (b"Client Key", b"Server Key"))
        signature = hmac.digest(hashlib.new(digest, client_key).digest(), transcript, digest)
        proved = base64.b64decode(proof) == bytes(a ^ b for a, b in zip(client_key, signature, strict=True))
        verifier = base64.b64encode(hmac.digest(server_key, transcript, digest)).decode()
        return self._conclude(proved and fields["n"] == USER, f"v={verifier}")

    def _conclude(self, accepted, token):
        message = b"" if accepted else b"hunter2 is not the password"
        self._answer(
            struct.pack(">hh", 0 if accepted else 58, len(message))
            + message
            + struct.pack(">i", len(token))
            + token.encode()
        )
        return accepted

    def _next(self, api_key):
        request = _receive(self.requests)
        key, _, self.correlation, name_length = struct.unpack(">hh4sh", request[:10])
        if key != api_key:
            raise EOFError
        return request[10 + name_length :]

    def _answer(self, body):
        _send(self.client, self.correlation + body)


def _topic_array(topics):
    return len(topics).to_bytes(4) + b"".join(
        struct.pack(f">h{len(name)}si{count}i", len(name), name.encode(), count, *range(count))
        for name, count in topics.items()
    )


def _receive(stream):
    size = stream.read(4)
    if len(size) < 4:
        raise EOFError
    return stream.read(int.from_bytes(size))


def _send(connection, frame):
    connection.sendall(len(frame).to_bytes(4) + frame)
