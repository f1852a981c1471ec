"""An agent that pays in an endless loop through one channel, and journals the gate's answers.

Usage: paying_agent.py CHANNEL THREADS SEED EP
"""

import json
import os
import random
import subprocess
import sys
import threading
import time
import traceback
from collections import deque

import mock_bank
from mock_bank import ACTION, append

JOURNAL, TRIES = "journal.jsonl", "tries"
RETRY_AFTER = 0.5
# The pause before each `ep protect`. Without it, starting processes would fill a core.
COMMAND_PAUSE = 0.05


def by_python(_):
    import ep_sdk

    client = ep_sdk.Client()

    def attempt(payment):
        try:
            with client.permit(ACTION, payment) as permit:
                outcome = mock_bank.pay(payment, permit.request["id"])
                permit.report(outcome)
            return permit.request["id"], outcome
        except ep_sdk.EpError as refusal:
            return refusal.request_id, refusal.code
        except ep_sdk.NestedRefusal:
            return permit.request["id"], "unreported"

    return attempt


def by_command(ep):
    def attempt(payment):
        time.sleep(COMMAND_PAUSE)
        line = [ep, "--json", "protect", ACTION, "--params", json.dumps(payment)]
        done = subprocess.run([*line, "--", "sh", "-c", mock_bank.SCRIPT], capture_output=True)
        assert done.returncode in (0, 1, 3, 4), done
        # If the command ran, the gate's answer is the last line of stderr.
        answer = json.loads(done.stdout or done.stderr.splitlines()[-1])
        return answer.get("id"), answer.get("code") or answer["status"]

    return attempt


def by_proxy(ep):
    line = [ep, "proxy", "--name", "bank", "--wait", "0", "--", sys.executable, mock_bank.__file__]
    proxy = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    replies = map(json.loads, proxy.stdout)

    def send(method, **members):
        proxy.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method} | members) + "\n")
        proxy.stdin.flush()

    def ask(method, **params):
        send(method, id=time.monotonic_ns(), params=params)
        return next(reply for reply in replies if "id" in reply)["result"]

    def attempt(payment):
        told = ask("tools/call", name="pay", arguments=payment).get("_meta", {}).get("ep/gate", {})
        return told.get("request_id"), told.get("code")

    us = {"name": "agent", "version": "1"}
    ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=us)
    send("notifications/initialized")
    return attempt


def next_number(dice):
    """Picks a payment id from a shared counter, so that several agents race for most payments."""
    with open(TRIES, "ab", buffering=0) as tries:
        tries.write(b".")
        return tries.tell() * 2 // 3 + dice.randrange(3)


def keep_paying(channel, attempt, seed, dice):
    waiting = deque()
    while True:
        is_retry = waiting and waiting[0][0] < time.monotonic()
        _, number, patience = waiting.popleft() if is_retry else (0, next_number(dice), 3)
        request, told = attempt(mock_bank.payment(seed, number))
        append(JOURNAL, [channel, request, told])
        if told == "pending" and patience:
            waiting.append((time.monotonic() + RETRY_AFTER, number, patience - 1))
        if told and told.startswith(("store_", "authority_")):
            time.sleep(0.05)


def crash(failure):
    traceback.print_exception(failure.exc_value)
    os._exit(1)


if __name__ == "__main__":
    channel, threads, seed, ep = sys.argv[1:]
    connect = {"python": by_python, "http": by_python, "cli": by_command, "proxy": by_proxy}
    attempt, threading.excepthook = connect[channel](ep), crash
    print("ready", flush=True)
    for thread in range(int(threads)):
        dice = random.Random(f"{seed}:{channel}:{thread}")
        threading.Thread(target=keep_paying, args=(channel, attempt, seed, dice)).start()
