"""A short run of the fault-injection campaign. `scripts/campaign` makes a long one."""

import os
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from campaign import THREADS, Campaign
from harness import ROOT, Gate
from judge import Records, breaches, runs_in
from servers import Postgres

PAYMENTS = int(os.environ.get("EP_PAYMENTS", 500))
SEED = int(os.environ.get("EP_SEED", 1))


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def campaign(request, tmp_path_factory):
    gate = Gate(tmp_path_factory.mktemp(request.param))
    request.addfinalizer(gate.close)
    if postgres := request.param == "postgres" and Postgres():
        request.addfinalizer(postgres.close)
    campaign = Campaign(gate, postgres, SEED)
    campaign.run(PAYMENTS)
    gate.save("log.jsonl", "log", "export")
    return campaign


@pytest.fixture(scope="module")
def records(campaign):
    return Records.of(campaign.gate, campaign.office)


def test_every_promise_holds(records):
    assert {promise: cases[:5] for promise, cases in breaches(records).items()} == {}


def test_the_ledger_audits_and_extends_its_checkpoints(campaign):
    gate, checkpoints = campaign.gate, campaign.office.checkpoints
    audit = ["log", "verify", "log.jsonl", "--pins", gate.save("pins.json", "pins")]
    # Each checkpoint costs a full audit, so a long campaign checks only a sample.
    for checkpoint in checkpoints[:: -max(1, len(checkpoints) // 8)]:
        assert gate.json(*audit, "--checkpoint", checkpoint)["overdrawn"] == []


def test_every_channel_took_part(campaign, records):
    statuses, runs = Counter(records.statuses.values()), list(runs_in(records))
    answered = Counter(channel for channel, _, _ in records.journal)
    print(f"\n{len(records.book)} payments, {sum(bool(run.grant) for run in runs)} under grants")
    for counts in (
        answered,
        statuses,
        campaign.faults,
        campaign.network.faults,
        campaign.office.done,
    ):
        print(dict(counts))
    assert answered.keys() == THREADS.keys()


def test_the_judge_sees_each_breach(records):
    request, payment = next(
        line for line in records.book if records.statuses.get(line[0]) == "succeeded"
    )
    for promise, change in {
        "twice": {"book": [*records.book, [request, payment]]},
        "no authority": {"signed": set()},
        "overspent": {"budgets": {}},
        "lost": {"journal": [["python", request, "failed"]]},
        "doubt hidden": {"book": [line for line in records.book if line[0] != request]},
    }.items():
        assert breaches(replace(records, **change)).keys() == {promise}


def test_the_patch_that_breaks_the_gate_still_applies():
    patch = Path(__file__).with_name("unatomic.patch")
    subprocess.run(["git", "apply", "--check", patch], cwd=ROOT, check=True)
