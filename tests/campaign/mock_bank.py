"""A mock bank that makes and records every payment. Run as a program, it is an MCP server."""

import json
import os
import random
import sys
import time

ACTION, BOOK = "bank.pay", "book.jsonl"
ALWAYS_ALLOWED, SOMETIMES_ALLOWED, EVER_ALLOWED = 100, 500, 1000
CEILINGS = {ALWAYS_ALLOWED: 88, SOMETIMES_ALLOWED: 6, EVER_ALLOWED: 4, 5000: 2}
# Payments that follow each other are for one customer, who may get this much in all.
PER_CUSTOMER, MOST_FOR_A_CUSTOMER = 12, 3600
# Euros are for amounts that no rule allows, and that a standing grant covers.
CURRENCIES = {"USD": 80, "EUR": 20}
FATES = {"paid": 92, "slow": 4, "reply lost": 2, "declined": 2}

# The same bank as a shell script, for `ep protect`.
SCRIPT = f"""
case $EP_PARAMS in *declined*) exit 1 ;; *slow*) sleep 0.05 ;; esac
echo "[\\"$EP_REQUEST_ID\\", $EP_PARAMS]" >> {BOOK}
case $EP_PARAMS in *lost*) exit 1 ;; esac
"""


def payment(seed, number):
    dice = random.Random(f"{seed}:{number}")
    (ceiling,), (currency,), (fate,) = (
        dice.choices([*odds], [*odds.values()]) for odds in (CEILINGS, CURRENCIES, FATES)
    )
    if currency == "EUR":
        ceiling = EVER_ALLOWED
    amount = dice.randint(ceiling // 2, ceiling)
    return {"id": number, "amount": amount, "currency": currency, "fate": fate}


def pay(payment, request=None):
    """Makes the payment, and returns the outcome as the caller sees it, which may be wrong."""
    if payment["fate"] == "declined":
        return "not_executed"
    if payment["fate"] == "slow":
        time.sleep(0.05)
    append(BOOK, [request, payment])
    return "failed" if payment["fate"] == "reply lost" else "succeeded"


def append(path, record):
    """Appends a JSON line in a single write, so that neither a race nor a kill can tear it."""
    file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    os.write(file, json.dumps(record).encode() + b"\n")
    os.close(file)


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "bank", "version": "1"}}
        return about | {"protocolVersion": params["protocolVersion"]}
    if method == "tools/list":
        return {"tools": [{"name": "pay", "inputSchema": {"type": "object"}}]}
    return {"content": [], "isError": pay(params["arguments"]) != "succeeded"}


if __name__ == "__main__":
    for call in map(json.loads, sys.stdin):
        if "id" in call:
            result = answer(call["method"], call.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
