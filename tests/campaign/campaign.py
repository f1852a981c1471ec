"""The fault campaign's driver: agents pay through every channel while faults are injected."""

import itertools
import os
import random
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from subprocess import PIPE

import noisy_agent
import paying_agent
from bad_link import DIRECTIONS, FROM_DATABASE, BadLink
from bad_network import ODDS, BadNetwork
from harness import EP, PATIENCE, eventually, kill, program, protect
from mock_bank import BOOK, append
from office import AGENT, WAIT, Office
from servers import Server, another_home

THREADS = {"python": 6, "http": 4, "cli": 1, "proxy": 1}
PAUSE = 0.3
# Seconds that outlast both a lease and PostgreSQL's patience with a stalled transaction.
LONG = 12
LAST_DAY = 24 * 3600
# However many payments a campaign makes, it has at most about this many faults, and long ones.
FAULTS, LONG_FAULTS = 600, 12


class Machine:
    """Controls the clock and a simulated full disk for every process that is started with `env`."""

    def __init__(self):
        # Use a separate folder, because the `postgres` user cannot read the test's own.
        self.folder = tempfile.TemporaryDirectory()
        os.chmod(self.folder.name, 0o755)
        library, self.state = (Path(self.folder.name, name) for name in ("machine.so", "state"))
        source = Path(__file__).with_name("machine.c")
        subprocess.run([program("cc"), "-shared", "-fPIC", "-o", library, source], check=True)
        self.state.write_bytes(bytes(16))
        self.seconds_ahead = 0
        self.env = {"LD_PRELOAD": str(library), "MACHINE_STATE": str(self.state)}

    def set_clock(self, seconds_ahead):
        self.seconds_ahead = seconds_ahead
        self.write(0, seconds_ahead)

    def set_full(self, is_full):
        self.write(8, is_full)

    def write(self, place, value):
        with self.state.open("r+b") as state:
            os.pwrite(state.fileno(), struct.pack("q", value), place)


class Campaign:
    def __init__(self, gate, cluster, seed):
        self.gate, self.cluster, self.seed = gate, cluster, seed
        self.dice, self.machine, self.faults = random.Random(seed), Machine(), Counter()
        gate.env |= self.machine.env | {"EP_AGENT": AGENT}
        server_gate = gate
        if cluster:
            cluster.start(self.machine.env)
            gate.env["EP_DATABASE"] = cluster.url(cluster.ports)
            # Only the server uses the link, so others go on writing while it is cut off.
            self.link, server_gate = BadLink(cluster.ports), another_home(gate, "server")
            server_gate.env |= self.machine.env | {"EP_DATABASE": cluster.url(self.link.ports)}
        self.server = Server(server_gate)
        self.network = BadNetwork(self.server.port, seed)
        self.remote = {"EP_BASE_URL": self.network.url, "EP_API_KEY": self.server.key(AGENT)}
        self.noisy_key = self.server.key("noisy")
        self.bystander, self.healthy = self.server.user("bystander"), set()
        self.office = Office(gate, seed)
        (gate.folder / BOOK).touch()
        self.book, self.paid = (gate.folder / BOOK).open(), 0
        self.agents = {channel: self.start_agent(channel) for channel in THREADS}
        self.to_kill, self.to_suspend = itertools.cycle(THREADS), itertools.cycle(THREADS)

    def run(self, payments):
        """Injects faults until enough payments are made and every expected case has occurred."""
        over, is_complete, spare_rounds = threading.Event(), False, iter(range(20))
        with ThreadPoolExecutor() as pool:
            people = pool.submit(self.office.work, over)
            try:
                for faults in self.rounds(payments):
                    for fault in self.dice.sample(faults, len(faults)):
                        self.let_them_pay(max(20, payments // FAULTS))
                        self.faults[fault()] += 1
                    assert not people.done(), people.exception()
                    is_complete = is_complete or self.has_seen_it_all()
                    if self.count() >= payments:
                        if is_complete:
                            break
                        assert next(spare_rounds, None) is not None, self.office.mishaps
                self.let_them_pay()
            finally:
                over.set()
                for agent in self.agents.values():
                    if agent.poll() is None:
                        kill(agent)
            people.result()
        self.network.shutdown()
        # What is read from here on must not change, so calls that the server has queued end too.
        kill(self.server.process)
        if self.cluster:
            self.link.close()
        self.machine.set_clock(LAST_DAY)

    def rounds(self, payments):
        """Yields each round's faults. A fault is a function that returns its row in the table.

        Costly faults come in the first round, and then at intervals, each time with a long one.
        """
        timed = [self.suspend_an_agent, self.suspend_the_server]
        usual = [self.kill_an_agent] * len(THREADS)
        usual += [self.kill_the_server, self.fill_the_disk, self.move_the_clock]
        costly = [self.outlive_a_lease, partial(self.make_noise, 0)]
        if self.cluster:
            timed += [self.partition_the_link, self.slow_the_link]
            usual += [self.crash_postgres]
            costly += [self.fail_over]
        usual += [partial(fault, PAUSE) for fault in timed]
        long = itertools.cycle(partial(fault, LONG) for fault in [self.make_noise, *timed])

        yield usual + costly
        interval = max(1000, payments // (LONG_FAULTS + 1))
        for due in range(interval, payments, interval):
            while self.paid < due:
                yield usual
            yield [*usual, *costly, next(long)]
        yield from itertools.repeat(usual)

    def has_seen_it_all(self):
        statuses = {request["status"] for request in self.gate.lines("log")}
        return (
            statuses >= {"succeeded", "failed", "unknown", "not_executed", "denied"}
            and any(grant["used"] > 1 for grant in self.office.small_grants("--all"))
            and self.network.faults.keys() == ODDS.keys()
            and self.office.has_done_everything()
        )

    def let_them_pay(self, payments=20):
        """Waits for more payments. The gate must recover unaided after each fault."""
        wanted = self.count() + payments
        time.sleep(self.dice.uniform(PAUSE / 2, PAUSE))
        eventually(lambda: self.count() >= wanted)
        for channel, agent in self.agents.items():
            assert agent.poll() is None, (self.gate.folder / f"{channel}.log").read_text()[-3000:]

    def let_the_server_recover(self):
        """Waits until it records an outcome. Agents that do not use it could hide its failure."""
        before = self.network.reports
        eventually(lambda: self.network.reports > before)

    def save(self, name, *args):
        """`Gate.save` for output that is too long to hold in memory, or to wait a minute for."""
        with (self.gate.folder / name).open("w") as file:
            subprocess.run([EP, *args], env=self.gate.env, stdout=file, check=True)
        return name

    def count(self):
        self.paid += self.book.read().count("\n")
        return self.paid

    def start_agent(self, channel):
        line = [paying_agent.__file__, channel, str(THREADS[channel]), str(self.seed), EP]
        env = self.gate.env | (self.remote if channel == "http" else {})
        with (self.gate.folder / f"{channel}.log").open("a") as log:
            options = {"env": env, "cwd": self.gate.folder, "start_new_session": True}
            agent = subprocess.Popen([sys.executable, *line], stdout=PIPE, stderr=log, **options)
        self.gate.started.append(agent)
        assert agent.stdout.readline() == b"ready\n"
        return agent

    def kill_an_agent(self):
        kill(self.agents[channel := next(self.to_kill)])
        self.agents[channel] = self.start_agent(channel)
        return "Agents killed"

    def kill_the_server(self):
        kill(self.server.process)
        self.server = Server(self.server.gate, port=self.server.port)
        return "Servers killed"

    def suspend_an_agent(self, seconds):
        with suspended(self.agents[next(self.to_suspend)]):
            time.sleep(seconds)
        return row("Agents suspended", seconds)

    def suspend_the_server(self, seconds):
        with suspended(self.server.process):
            time.sleep(seconds)
        self.let_the_server_recover()
        return row("Servers suspended", seconds)

    def outlive_a_lease(self):
        """Suspends the server and an agent for longer than a lease, but only by the clock."""
        with suspended(self.server.process), suspended(self.agents[next(self.to_suspend)]):
            self.machine.set_clock(self.machine.seconds_ahead + LONG)
            time.sleep(PAUSE)
        self.let_the_server_recover()
        return "Suspensions while the clock jumps past a lease"

    def make_noise(self, seconds):
        callers = 4 if seconds == LONG else 1
        with self.healthy_run():
            answers = noisy_agent.flood(self.server, self.noisy_key, callers, seconds)
        for answer in answers:
            append(self.gate.folder / paying_agent.JOURNAL, ["noisy", *answer])
        return row("Floods by a noisy agent", seconds)

    def slow_the_link(self, seconds):
        with self.healthy_run(), self.link.slowed(self.dice.choice([0.001, 0.005, 0.025])):
            time.sleep(seconds)
        return row("Slow links to the database", seconds)

    def partition_the_link(self, seconds):
        # If only the answers are held back, a commit can succeed without the server knowing.
        directions = self.dice.choice([DIRECTIONS, [FROM_DATABASE]])
        with self.link.partitioned(directions, resets=self.dice.random() < 0.5):
            time.sleep(seconds)
        self.let_the_server_recover()
        return row("Partitions from the database", seconds)

    def crash_postgres(self):
        self.cluster.restart()
        return "Crashes of PostgreSQL"

    def fail_over(self):
        self.cluster.add_standby()
        # Once one commit has waited for the standby, the standby also has every earlier one.
        self.let_them_pay()
        self.cluster.fail_over()
        self.let_the_server_recover()
        return "Failovers to a synchronous standby"

    def fill_the_disk(self):
        self.machine.set_full(True)
        time.sleep(PAUSE)
        self.machine.set_full(False)
        if self.cluster:
            self.cluster.restart()
        return "Disks filled"

    def move_the_clock(self):
        self.machine.set_clock(self.dice.choice([-3600, -30, -2, 0, 2, 30, 600]))
        return "Clock jumps"

    @contextmanager
    def healthy_run(self):
        """Holds a run open through the server, with a key of its own. Its lease must not lapse."""
        self.let_the_server_recover()
        command = ["sh", "-c", 'echo "$EP_REQUEST_ID"; cat']
        holder = self.bystander.start(*protect(action=WAIT, command=command))
        assert (request := holder.stdout.readline().strip()), holder.stderr.read()
        self.healthy.add(request)
        yield
        _, errors = holder.communicate(timeout=PATIENCE)
        assert holder.returncode == 0, errors


@contextmanager
def suspended(process):
    """Stops a process that the campaign started, and its process group."""
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGCONT)


def row(fault, seconds):
    return f"{fault}, for {LONG} seconds" if seconds == LONG else f"{fault}, briefly"
