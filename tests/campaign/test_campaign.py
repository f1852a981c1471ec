"""A short run of the fault-injection campaign. `scripts/campaign` makes a long one."""

import os
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from campaign import THREADS, Campaign
from cluster import Cluster
from harness import ROOT, Gate
from judge import Records, breaches, runs_in, step_of

PAYMENTS = int(os.environ.get("EP_PAYMENTS", 500))
SEED = int(os.environ.get("EP_SEED", 1))


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def campaign(request, tmp_path_factory):
    gate = Gate(tmp_path_factory.mktemp(request.param))
    request.addfinalizer(gate.close)
    if cluster := request.param == "postgres" and Cluster():
        request.addfinalizer(cluster.close)
    campaign = Campaign(gate, cluster, SEED)
    campaign.run(PAYMENTS)
    campaign.save("requests.jsonl", "--json", "log")
    campaign.save("log.jsonl", "log", "export")
    return campaign


@pytest.fixture(scope="module")
def records(campaign):
    return Records.of(campaign)


@pytest.fixture(scope="module")
def table():
    """Takes a column of counts for each store, and in the end prints them as Markdown."""
    columns = {}
    yield columns
    print("\n\n| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for row in dict.fromkeys(row for column in reversed(columns.values()) for row in column):
        cells = [f"{column[row]:,}" if row in column else "" for column in columns.values()]
        print(f"| {row} | " + " | ".join(cells) + " |")


def test_every_promise_holds(records):
    assert {promise: cases[:5] for promise, cases in breaches(records).items()} == {}


def test_the_ledger_audits_and_extends_its_checkpoints(campaign):
    gate, checkpoints = campaign.gate, campaign.office.checkpoints
    audit = ["log", "verify", "log.jsonl", "--pins", gate.save("pins.json", "pins")]
    # Each checkpoint costs a full audit, so a long campaign checks only a sample.
    for checkpoint in checkpoints[:: -max(1, len(checkpoints) // 8)]:
        assert gate.json(*audit, "--checkpoint", checkpoint)["overdrawn"] == []


def test_every_channel_took_part_and_a_tenth_of_payments_drew_on_grants(campaign, records, table):
    paid, runs = {payment["id"] for _, payment in records.book}, list(runs_in(records))
    signed = {request for request, _ in records.signed}
    under_grants = len(paid & {run.payment["id"] for run in runs if run.grant})
    by_signature = len(paid & {run.payment["id"] for run in runs if run.request in signed})
    steps, chores = Counter(map(step_of, records.ledger)), campaign.office.done
    with (campaign.gate.folder / "requests.jsonl").open() as requests:
        past_the_limit = sum("would pass its limit" in line for line in requests)
    changes = ("change_the_policy", "replace_the_clerk", "grant", "revoke_a_grant")
    table["PostgreSQL" if campaign.cluster else "SQLite"] = {
        "Payments that the bank made": len(records.book),
        "Payments under a grant": under_grants,
        "Payments that a person signed": by_signature,
        "Requests that a limit denied": past_the_limit,
        "Leases that lapsed": steps["lapsed"],
        "Runs left `unknown`": Counter(records.statuses.values())["unknown"],
        **dict(sorted(campaign.faults.items())),
        "Replies lost or replayed, and calls repeated": sum(
            count for fault, count in campaign.network.faults.items() if fault
        ),
        "Changes of policy, approver or grant": sum(chores[name] for name in changes),
    }
    assert {channel for channel, _, _ in records.journal} == {*THREADS, "noisy"}
    assert past_the_limit > 0
    assert under_grants * 10 >= len(records.book)


def test_the_judge_sees_each_breach(records):
    request, payment = next(
        line for line in records.book if records.statuses.get(line[0]) == "succeeded"
    )
    grant = next(grant for grant, (used, _) in records.usage.items() if used)
    healthy = next(iter(records.healthy))

    def lapse_after(step, request):
        """The ledger, in which the run's lease lapses and is revived straight after `step`."""
        steps = [(step_of(entry), entry.get("request")) for entry in records.ledger]
        place = steps.index((step, request)) + 1
        lapse = {"kind": "outcome", "outcome": "unknown", "source": "lapsed_lease"}
        added = [entry | {"request": request} for entry in (lapse, {"kind": "revived"})]
        return records.ledger[:place] + added + records.ledger[place:]

    for promise, change in {
        "twice": {"book": [*records.book, [request, payment]]},
        "no authority": {"signed": set()},
        "overspent": {"budgets": {}},
        "past a limit": {"most_for_a_customer": max(records.totals.values()) - 1},
        "miscounted": {"usage": records.usage | {grant: (0, 0)}},
        "out of order": {"ledger": lapse_after("reported", request)},
        "lease lost": {"ledger": lapse_after("consumed", healthy)},
        "lost": {"journal": [["python", request, "failed"]]},
        "doubt hidden": {"book": [line for line in records.book if line[0] != request]},
    }.items():
        assert breaches(replace(records, **change)).keys() == {promise}


def test_the_patch_that_breaks_the_gate_still_applies():
    patch = Path(__file__).with_name("unatomic.patch")
    subprocess.run(["git", "apply", "--check", patch], cwd=ROOT, check=True)
