"""What the stand-ins for Hive's servers share: Thrift's binary protocol, without SASL, on loopback."""

import socket
import socketserver
import struct
import threading
from contextlib import suppress

from servers.process import LOOPBACK
from support.thrift_binary import read_call


class RawReply(Exception):
    """These bytes are all that the call gets."""


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        self.server.connections.append(self.connection)
        with suppress(struct.error, OSError):
            while True:
                self.wfile.write(self.server.answer(*read_call(self.rfile)))


class Listener(socketserver.ThreadingTCPServer):
    """It serves at once. `answer` gets a call's method, number and arguments, and gives the reply's bytes."""

    allow_reuse_address = True
    daemon_threads = True

    def __init__(self, port, answer):
        super().__init__((LOOPBACK, port), Handler)
        self.answer = answer
        self.connections = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def cut(self):
        for connection in list(self.connections):  # not those that the client then opens
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def stop(self):
        self.shutdown()
        self.server_close()
        self.cut()
