"""What a Job's pod runs: takes one item, prints it and exits. Arguments: redis PORT, or amqp PORT PASSWORD."""

import socket
import sys
import time

kind, port, *password = sys.argv[1:]
if kind == "redis":
    with socket.create_connection(("127.0.0.1", int(port))) as connection:
        connection.sendall(b"LPOP videos\r\n")
        reply = connection.makefile()
        item = reply.readline().strip() != "$-1" and reply.readline().strip()
    time.sleep(0.5)
else:
    import amqp

    with amqp.Connection(f"127.0.0.1:{port}", "admin", *password, connect_timeout=60) as connection:
        channel = connection.channel()
        if item := channel.basic_get("videos"):
            time.sleep(0.5)
            channel.basic_ack(item.delivery_tag)
            item = item.body
print(item or "nothing")
