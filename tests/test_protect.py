"""Tests of `ep protect`: what the guarded command receives, and what the caller is told."""

import json
import signal

import pytest
from harness import ALLOW, ALLOW_ONCE, BUILT, EP, PAY, eventually, protect


def test_a_first_use_is_recorded_and_says_what_to_do_next(gate):
    said = gate.run(*protect(), expect=3)
    (request,) = gate.lines("log")
    assert (request["action"], request["status"], said.stdout) == ("pay", "pending", "")
    for step in (request["url"], f"ep approve {request['id']}", "ep approver invite"):
        assert step in said.stderr
    assert gate.effects() == []


def test_the_command_keeps_its_streams_and_gets_what_was_hashed(gate):
    gate.policy(ALLOW)
    command = ["sh", "-c", 'cat; echo "$EP_PARAMS $EP_REQUEST_ID"; echo warning >&2']
    params = '{"b": 40.0, "a": 18446744073709551617}'
    done = gate.run("--json", *protect(params, command=command), input="typed\n")
    warning, report = done.stderr.splitlines()
    request = json.loads(report)
    assert done.stdout == f'typed\n{{"a":18446744073709551617,"b":40}} {request["id"]}\n'
    assert (warning, request["status"]) == ("warning", "succeeded")


@pytest.mark.parametrize(
    ("command", "exit_status", "status", "retry"),
    [
        (["true"], 0, "succeeded", 0),
        (["sh", "-c", "exit 3"], 4, "failed", 3),
        (["sh", "-c", "kill -9 $$"], 4, "unknown", 3),
        (["./no-such-program"], 2, "not_executed", 2),
    ],
)
def test_each_ending_has_its_status(gate, command, exit_status, status, retry):
    gate.policy(ALLOW)
    gate.run(*protect(command=command), expect=exit_status)
    assert gate.json("log")["status"] == status
    gate.run(*protect(command=command), expect=retry)


def test_scenario_an_error_is_taken_for_nothing_happened(gate):
    gate.policy(ALLOW_ONCE)
    pays_then_times_out = ["sh", "-c", "echo paid >> effects; exit 28"]
    gate.run(*protect({"id": 1, "amount": 40}, command=pays_then_times_out), expect=4)
    second = gate.json(*protect({"id": 1, "amount": 41}), expect=3)
    assert second["doubts"][0]["request"] == gate.lines("log")[0]["id"]
    assert gate.effects() == ["paid"]


def test_scenario_a_replayed_step_runs_twice(gate):
    gate.policy(ALLOW)
    gate.run(*protect({}, "--call-id", "call_1"))
    assert gate.json(*protect({}, "--call-id", "call_1"), expect=1)["code"] == "already_done"
    assert len(gate.effects()) == 1


def test_an_approval_covers_the_command_and_its_directory(gate):
    gate.serve()
    gate.enrol("dana").approve(gate.json(*protect(), expect=3)["url"], comment="go ahead")
    (gate.folder / "elsewhere").mkdir()
    gate.run(*protect(command=[*PAY, "extra"]), expect=3)
    gate.run(*protect(), expect=3, cwd=gate.folder / "elsewhere")
    assert 'signed by dana, saying "go ahead"' in gate.run(*protect()).stderr
    assert len(gate.effects()) == 1


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_reaches_the_command(gate, sent):
    gate.policy(ALLOW)
    script = f"trap 'echo caught; exit 0' {int(sent)}; echo ready; while :; do sleep 0.05; done"
    # Reset the signal: the test runner may ignore it, and child processes would inherit that.
    before = signal.signal(sent, signal.SIG_DFL)
    process = gate.start(*protect(command=["sh", "-c", script]))
    signal.signal(sent, before)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(sent)
    assert (process.stdout.read(), process.wait()) == ("caught\n", 0)


def test_ctrl_c_ends_the_command_and_leaves_the_outcome_unknown(gate):
    gate.policy(ALLOW)
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    terminal = gate.terminal(*protect(command=["sh", "-c", "echo ready; exec sleep 60"]))
    signal.signal(signal.SIGINT, before)
    terminal.expect("ready")
    terminal.sendintr()
    terminal.expect("may have taken effect")
    assert (terminal.wait(), gate.json("log")["status"]) == (4, "unknown")


def test_nohup_still_protects_the_command(gate):
    gate.policy(ALLOW)
    command = ["sh", "-c", "kill -HUP $$; echo survived"]
    process = gate.start(EP, *protect(command=command), executable="nohup")
    assert process.stdout.read() == "survived\n"


def test_a_waiting_caller_hears_a_rejection_a_cancellation_and_a_freeze(gate):
    stops = {
        "rejected": lambda id: ["reject", id, "--comment", "wrong \x1b[2Jcustomer"],
        "cancelled": lambda id: ["cancel", id],
        "frozen": lambda _: ["freeze"],
    }
    for code, stop in stops.items():
        process, request = gate.wait_for_person({"case": code})
        gate.run(*stop(request["id"]))
        assert (json.loads(process.stdout.read())["code"], process.wait()) == (code, 1)
    retry = gate.run(*protect({"case": "rejected"}), expect=1)
    assert r'saying "wrong \u{001B}[2Jcustomer"' in retry.stderr
    assert gate.effects() == []


def test_scenario_silence_counts_as_yes(gate):
    gate.policy("[default]\nexpires = '1s'")
    lapsed = gate.json(*protect({}, "--wait"), expect=1)

    (gate.home / "policy.toml").write_text("[[rule]]\nactoin = 'pay'\n")
    unreadable = gate.json(*protect(), expect=1)
    assert "policy.toml: line 2, column 1: unknown field `actoin`" in unreadable["message"]

    (gate.home / "store.db").write_bytes(b"not a database" * 1000)
    unavailable = gate.json(*protect(), expect=1)
    codes = [answer["code"] for answer in (lapsed, unreadable, unavailable)]
    assert (codes, gate.effects()) == (["expired", "policy_unreadable", "store_corrupt"], [])


@pytest.mark.parametrize(
    "variable", ["EP_BASE_URL", "EP_API_KEY", "KUBERNETES_SERVICE_HOST", "AWS_LAMBDA_FUNCTION_NAME"]
)
def test_a_replica_does_not_quietly_get_a_gate_of_its_own(gate, variable):
    del gate.env["EP_HOME"]
    gate.env |= {"HOME": str(gate.folder), "XDG_DATA_HOME": str(gate.folder / "data")}
    refused = gate.run(*protect(), expect=2, env=gate.env | {variable: "ep_live_own_secret"})
    assert ("secret" in refused.stderr, list(gate.folder.iterdir())) == (False, [])
    gate.run(*protect(), expect=3)
    assert len(list(gate.folder.glob("**/ep/store.db"))) == 1


def test_the_rust_example_waits_is_signed_and_runs(gate):
    gate.serve()
    dana = gate.enrol("dana")
    process = gate.start("p_1", "40", executable=str(BUILT / "examples" / "refund"))
    (request,) = eventually(lambda: gate.lines("pending"))
    assert request["url"] in process.stderr.readline()
    dana.approve(request["url"])
    assert (process.stdout.read(), process.wait()) == ("refunded 40 on p_1\n", 0)


def test_the_demo_needs_nothing_and_leaves_nothing(gate):
    gate.env["TMPDIR"] = str(gate.folder)
    steps = [(step["step"], step["payments"]) for step in gate.lines("demo")]
    before = [(name, 1) for name in ("allowed", "denied", "pending", "signed", "altered")]
    assert steps == [("enrolled", 0), *before, ("ran", 2), ("replayed", 2), ("verified", 2)]
    assert "software authenticator" in gate.run("demo").stdout
    assert list(gate.folder.iterdir()) == []
