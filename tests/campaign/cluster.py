"""Two PostgreSQL servers, which take turns as the primary."""

import shutil
import socket

from servers import Postgres


class Cluster:
    """Only the primary runs, until `add_standby`. A standby would slow every payment down."""

    def __init__(self):
        # The standby is listed first, so clients must pass over a host that is down or read-only.
        self.standby, self.primary = self.nodes = [Postgres(), Postgres()]
        self.ports = [node.port for node in self.nodes]
        self.reservations = [reserve(port) for port in self.ports]

    def start(self, env):
        for node in self.nodes:
            node.env |= env
        self.primary.start()
        self.database = self.primary.new_database().rpartition("/")[2]

    def url(self, ports):
        hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
        return f"postgres://ep@{hosts}/{self.database}?target_session_attrs=read-write"

    def restart(self, *settings):
        """Stops the primary without a checkpoint, unless it has died already, and starts it."""
        self.primary.control("crash", check=False)
        self.primary.start(*settings)

    def add_standby(self):
        """Once this returns, the primary confirms no commit before the standby has synced it."""
        self.standby.control("copy", self.primary.port)
        # Unlike a reload, a restart leaves no session that still has the old setting.
        self.restart("synchronous_standby_names=walreceiver")
        self.standby.start()

    def fail_over(self):
        """Crashes the primary, promotes the standby, and deletes the old primary's data."""
        self.primary.crash()
        self.standby.control("promote")
        shutil.rmtree(self.primary.folder / "data")
        self.primary, self.standby = self.standby, self.primary

    def close(self):
        for node in self.nodes:
            if (node.folder / "data").exists():
                node.close()
            else:
                shutil.rmtree(node.folder)
        for reservation in self.reservations:
            reservation.close()


def reserve(port):
    """Keeps the system from giving `port` to another program. PostgreSQL can still listen on it."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
    reservation.bind(("127.0.0.1", port))
    return reservation
