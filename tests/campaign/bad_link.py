"""A faulty link between `ep serve` and PostgreSQL: it can be slow, or carry nothing at all."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

TO_DATABASE, FROM_DATABASE = DIRECTIONS = ("to the database", "from the database")


class BadLink:
    """A TCP relay to each of the `targets`, which are ports. `ports` lists those to connect to."""

    def __init__(self, targets):
        self.delay, self.sockets = 0, set()
        self.is_open = {direction: threading.Event() for direction in DIRECTIONS}
        self.reopen()
        self.listeners = [socket.create_server(("127.0.0.1", 0)) for _ in targets]
        self.ports = [listener.getsockname()[1] for listener in self.listeners]
        for pair in zip(self.listeners, targets, strict=True):
            threading.Thread(target=self.accept, args=pair, daemon=True).start()

    @contextmanager
    def slowed(self, round_trip):
        self.delay = round_trip / 2
        try:
            yield
        finally:
            self.delay = 0

    @contextmanager
    def partitioned(self, directions, resets):
        """Holds back all bytes in `directions`, and tells neither end.

        Afterwards they arrive late or, if `resets`, are lost with their connections.
        """
        for direction in directions:
            self.is_open[direction].clear()
        try:
            yield
        finally:
            if resets:
                hang_up(*self.sockets)
            self.reopen()

    def reopen(self):
        for event in self.is_open.values():
            event.set()

    def close(self):
        hang_up(*self.listeners, *self.sockets)

    def accept(self, listener, target):
        with listener, suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=self.relay, args=(client, target), daemon=True).start()

    def relay(self, client, target):
        with client, suppress(OSError), socket.create_connection(("127.0.0.1", target)) as server:
            self.sockets |= {client, server}
            back = threading.Thread(
                target=self.copy, args=(server, client, FROM_DATABASE), daemon=True
            )
            back.start()
            self.copy(client, server, TO_DATABASE)
            back.join()
            self.sockets -= {client, server}

    def copy(self, source, sink, direction):
        is_open = self.is_open[direction]
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := source.recv(1 << 16):
                if self.delay:
                    time.sleep(self.delay)
                is_open.wait()
                sink.sendall(data)
        # The news that a connection has closed cannot cross a partition either.
        is_open.wait()
        hang_up(source, sink)


def hang_up(*sockets):
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
