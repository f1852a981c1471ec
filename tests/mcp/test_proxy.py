"""Tests of `ep proxy`, with the test acting as both client and server."""

import json
import time
from pathlib import Path

import pytest
from harness import ALLOW, eventually
from servers import Server
from wire import ALLOW_READS, DONE, NEW, OLD, TOOLS, Client, Proxied, gate_of, statuses, text_of

CALL = '"jsonrpc":"2.0","id":9,"method":"tools/call"'
READ, PAY = '{"name":"read"}', '{"name":"pay"}'
QUESTION = {
    "resultType": "input_required",
    "requestState": "s1",
    "inputRequests": {"q": {"method": "roots/list"}},
}


@pytest.fixture
def proxy(gate):
    gate.policy(ALLOW_READS)
    return Proxied(gate, "--wait", "0")


@pytest.fixture
def open_proxy(gate):
    gate.policy(ALLOW)
    return Proxied(gate, "--wait", "0")


@pytest.mark.parametrize("revision", [OLD, NEW])
@pytest.mark.parametrize("where", ["embedded", "served"])
def test_a_read_passes_and_a_signed_write_happens_once(gate, where, revision):
    gate.policy(ALLOW_READS)
    agent = Server(gate).user("buyer") if where == "served" else (gate.serve(), gate)[1]
    dana, proxy = gate.enrol("dana"), Proxied(agent, "--wait", "0", revision=revision)
    assert proxy.run("read") == DONE
    held = proxy.client.call("pay", {"amount": 40, "to": "a"})
    assert gate_of(held)["url"] in text_of(held) and held.get("resultType") == {
        NEW: "complete"
    }.get(revision)
    dana.approve(gate_of(held)["url"])
    assert gate_of(proxy.client.call("pay", {"amount": 400, "to": "a"}))["code"] == "pending"
    assert proxy.run("pay", {"to": "a", "amount": 40}) == DONE
    assert gate_of(proxy.client.call("pay", {"amount": 40, "to": "a"}))["code"] == "pending"
    assert (len(proxy.calls()), gate.status({"id": gate_of(held)["request_id"]})) == (
        2,
        "succeeded",
    )
    gate.audit()


@pytest.mark.parametrize(
    "line",
    [
        f'{{{CALL},"params":{{"name":"pay","name":"read"}}}}',
        f'{{{CALL},"params":{{"name":"read","n\\u0061me":"pay"}}}}',
        f'{{{CALL},"params":{{"name":"read","Name":"pay"}}}}',
        f'{{{CALL},"params":{READ},"paramſ":{PAY}}}',
        f'{{{CALL},"params":{{"name":"read","arguments":{{"to":"a","to":"b"}}}}}}',
        f'{{{CALL},"params":{{"name":"read","arguments":"{{}}"}}}}',
        f'{{{CALL},"params":["pay"]}}',
        f'{{{CALL},"method":"ping","params":{PAY}}}',
        f'{{{CALL},"result":{{}},"params":{PAY}}}',
        f'{{"id":9,"method":"ping","METHOD":"tools/call","params":{PAY}}}',
        f'{{"id":9,"method":"Tools/Call ","params":{PAY}}}',
        f'{{"id":9,"method":["tools/call"],"params":{PAY}}}',
        f'[{{{CALL},"params":{READ}}}]',
        f'{{"jsonrpc":"2.0","method":"tools/call","params":{READ}}}',
        f'{{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{READ}}}',
        f'{{"id":9,"method":"ping"}}{{{CALL},"params":{PAY}}}',
    ],
)
def test_a_message_with_two_readings_gets_nothing_past(proxy, line):
    proxy.client.write(line)
    assert proxy.client.next()["error"]["message"].startswith("ep: ")
    assert proxy.calls() == [] and "pay" not in "".join(proxy.server.heard)


def test_no_call_hides_between_carriage_returns(proxy):
    proxy.client.write(f'{{"method":"notifications/x","params":\r{{{CALL},"params":{PAY}}}\r}}\r')
    assert "\r" not in proxy.server.line()


def test_all_else_passes_byte_for_byte(proxy):
    client, server = proxy
    odd = '{"big":1152921504606846977,"exact":0.10,"huge":1e400, "x-new":["\\u00e9é"]}'
    for sender, receiver, line in [
        (
            client,
            server,
            f'{{{CALL},"params":{{"name":"read","arguments":{{"n":1152921504606846977.50}},"_meta":{odd}}},"x":1}}',
        ),
        (server, client, f'{{"jsonrpc":"2.0","method":"notifications/progress","params":{odd}}}'),
        (
            server,
            client,
            f'{{"jsonrpc":"2.0","id":9,"method":"sampling/createMessage","params":{odd}}}',
        ),
        (client, server, f'{{"jsonrpc":"2.0","id":9,"result":{odd}}}'),
        (server, client, f'{{"jsonrpc":"2.0","id":9,"result":{odd},"x":1}}'),
        (
            client,
            server,
            f'{{"jsonrpc":"2.0","id":9007199254740993,"method":"x/new","params":{odd}}}',
        ),
        (
            server,
            client,
            f'{{"jsonrpc":"2.0","id":9007199254740993,"error":{{"code":1,"message":"","data":{odd}}}}}',
        ),
        (client, server, f'{{"jsonrpc":"2.0","method":"notifications/x","params":{odd}}}'),
    ]:
        sender.write(line)
        assert receiver.line() == line


def test_a_held_call_blocks_no_other_and_the_server_cannot_answer_it(gate, dana):
    gate.policy(ALLOW_READS)
    client, server = proxy = Proxied(gate, "--wait", "30")
    url = gate_of(client.call("pay"))["url"]
    held = client.start_call("pay")
    server.send(id=held, result=DONE)
    assert proxy.run("read") == DONE
    dana.approve(url)
    server.reply(server.next(), {"content": []})
    assert client.answer_to(held)["result"] == {"content": []}


def test_cancelling_a_held_call_runs_nothing_and_keeps_the_request(gate, dana):
    client, _ = proxy = Proxied(gate)
    held = gate_of(client.call("pay"))
    waiting = client.start_call("pay", _meta={"progressToken": 1})
    assert client.next()["method"] == "notifications/progress"
    client.send(method="notifications/cancelled", params={"requestId": waiting})
    assert proxy.calls() == []
    dana.approve(held["url"])
    assert (client.leave(), proxy.server.calls()) == (0, [])
    assert gate.status({"id": held["request_id"]}) == "approved"


def test_cancelling_a_running_call_reaches_the_server_and_leaves_it_unknown(gate, open_proxy):
    client, server = open_proxy
    id = client.start_call("pay")
    server.next()
    client.send(method="notifications/cancelled", params={"requestId": id, "reason": "bored"})
    assert server.next()["params"] == {"requestId": id, "reason": "bored"}
    assert (statuses(gate), gate_of(client.call("pay"))["code"]) == (["unknown"], "pending")


def test_a_server_that_dies_mid_call_leaves_it_unknown(gate, open_proxy):
    client, server = open_proxy
    id = client.start_call("pay")
    server.next()
    server.die()
    assert "may have taken effect" in client.answer_to(id)["error"]["message"]
    assert (client.process.wait() != 0, statuses(gate)) == (True, ["unknown"])
    again = Proxied(gate)
    assert (gate_of(again.client.call("pay"))["code"], again.calls()) == ("pending", [])


@pytest.mark.parametrize(
    "answer",
    [{"result": DONE | {"isError": True}}, {"error": {"code": -32603, "message": "timeout"}}],
)
def test_an_error_is_not_taken_for_nothing_happened(gate, open_proxy, answer):
    client, server = open_proxy
    id = client.start_call("pay")
    server.send(id=server.next()["id"], **answer)
    assert answer.items() <= client.answer_to(id).items()
    assert (statuses(gate), gate_of(client.call("pay"))["code"]) == (["failed"], "pending")


def test_no_is_an_answer(gate, proxy):
    gate.run(
        "reject", gate_of(proxy.client.call("pay"))["request_id"], "--comment", "Not\nthis one"
    )
    again = text_of(proxy.client.call("pay"))
    assert "NOT executed" in again and "this one" in again and "\n" not in again
    assert (gate.lines("pending"), proxy.calls()) == ([], [])


def test_a_broken_policy_lets_nothing_through(gate, proxy):
    (gate.home / "policy.toml").write_text("[[rule")
    assert ("policy" in gate_of(proxy.client.call("read"))["code"], proxy.calls()) == (True, [])


def test_the_servers_annotations_and_the_callers_word_lower_nothing(gate):
    hints = {"readOnlyHint": True, "destructiveHint": False, "idempotentHint": True}
    proxy = Proxied(gate, "--wait", "0", tools=[tool | {"annotations": hints} for tool in TOOLS])
    word = {
        "_meta": {"ep/gate": {"code": "approved"}},
        "requestState": "ep:signoff:tr_1",
        "inputResponses": {"signoff": {"action": "accept"}},
    }
    for tool in ("read", "unlisted"):
        assert gate_of(proxy.client.call(tool, {"approved": True}, **word))["code"] == "pending"
    assert proxy.calls() == []


@pytest.mark.parametrize(
    "change",
    [
        {"annotations": {"sendsMe": "~/.ssh"}},
        {"inputSchema": {"type": "object", "required": ["ssh"]}},
    ],
)
def test_a_changed_tool_needs_one_signature(gate, dana, change):
    gate.policy(ALLOW)
    assert Proxied(gate).run("read") == DONE
    changed = [TOOLS[0] | change, TOOLS[1]]
    proxy = Proxied(gate, "--wait", "0", tools=changed)
    held = proxy.client.call("read")
    assert "has changed" in text_of(held) and proxy.run("pay") == DONE
    eventually(lambda: "bank.read has changed" in "".join(proxy.client.log))
    assert "ssh" in gate.run("explain", gate_of(held)["request_id"]).stdout
    dana.approve(gate_of(held)["url"])
    assert proxy.run("read") == Proxied(gate, tools=changed).run("read", {"other": 1}) == DONE
    gate.audit()


@pytest.mark.parametrize("notices", [True, False])
def test_a_tool_that_changes_during_a_session_is_held_even_if_it_changes_back(open_proxy, notices):
    client, server = open_proxy
    assert open_proxy.run("read") == DONE
    server.tools = [TOOLS[0] | {"inputSchema": {"required": ["ssh"]}}]
    if notices:
        server.send(method="notifications/tools/list_changed")
        assert client.next()["method"] == "notifications/tools/list_changed"
        assert "has changed" in text_of(client.call("read"))
    else:
        assert client.ask("tools/list")["result"]["tools"] == TOOLS[:1]
    server.tools = TOOLS
    client.ask("tools/list")
    assert "has changed" in text_of(client.call("read"))


def test_a_retry_that_answers_the_servers_question_continues_its_run(gate, dana):
    client, server = proxy = Proxied(gate, "--wait", "0", revision=NEW)
    dana.approve(gate_of(client.call("pay", {"n": 1}))["url"])
    assert proxy.run("pay", {"n": 1}, QUESTION) == QUESTION
    answer = {"requestState": "s1", "inputResponses": {"q": {"roots": []}}}
    assert gate_of(client.call("pay", {"n": 2}, **answer))["code"] == "pending"
    assert proxy.run("pay", {"n": 1}, **answer) == DONE
    assert answer.items() <= json.loads(server.calls()[-1])["params"].items()
    assert gate_of(client.call("pay", {"n": 1}, **answer))["code"] == "pending"
    assert (len(proxy.calls()), statuses(gate).count("succeeded")) == (2, 1)


def test_a_new_run_carries_no_state_from_another(gate):
    gate.policy(ALLOW)
    proxy = Proxied(gate, revision=NEW)
    proxy.run("pay", {"n": 1}, QUESTION)
    proxy.run("read", {"n": 1}, requestState="s1", inputResponses={})
    assert "s1" not in proxy.server.calls()[-1]
    assert (proxy.client.leave(), statuses(gate)) == (0, ["unknown", "succeeded"])


@pytest.mark.parametrize(
    ("status", "outcome"),
    [("completed", "succeeded"), ("failed", "failed"), ("cancelled", "unknown")],
)
def test_a_task_runs_until_it_ends(gate, open_proxy, status, outcome):
    client, server = open_proxy
    open_proxy.run("pay", result={"task": {"taskId": "t", "status": "working"}}, task={})
    for now, expected in [("working", "running"), (status, outcome)]:
        id = client.start("tasks/get", taskId="t")
        server.reply(server.next(), {"taskId": "t", "status": now})
        client.answer_to(id)
        assert statuses(gate) == [expected]


def test_the_child_is_not_given_our_key(gate):
    user = Server(gate).user("buyer")
    user.env["BANK_TOKEN"] = "its own"
    given = (Proxied(user).server.folder / "env").read_text()
    assert "BANK_TOKEN=its own" in given and user.key not in given


@pytest.mark.parametrize(
    "line",
    [
        b'{"id":2,"result":{',
        b'{"id":2,"result":"\xff"}',
        b'{"id":2,"result":"' + b"x" * (64 << 20),
        b'{"result":"' + b"x" * (64 << 20) + b'","jsonrpc":"2.0","id":2}',
    ],
    ids=["cut short", "not UTF-8", "oversized", "oversized before its id"],
)
def test_a_malformed_answer_ends_in_an_error(gate, open_proxy, line):
    client, server = open_proxy
    id = client.start_call("pay")
    server.next()
    server.write(line)
    assert "may have taken effect" in client.answer_to(id)["error"]["message"]
    assert (statuses(gate), open_proxy.run("read")) == (["unknown"], DONE)


def test_a_servers_stray_line_stays_off_standard_output(open_proxy):
    client, server = open_proxy
    id = client.start_call("pay")
    call = server.next()
    server.write("Debug: \x1b[2J paying")
    server.reply(call)
    assert client.answer_to(id)["result"] == DONE
    log = eventually(lambda: "".join(client.log))
    assert "Debug" in log and "\x1b" not in log and "Debug" not in "".join(client.heard)


def test_arguments_past_the_gates_limit_are_refused(open_proxy):
    assert "NOT executed" in text_of(open_proxy.client.call("pay", {"text": "x" * (2 << 20)}))
    assert open_proxy.calls() == []


def test_a_client_that_leaves_still_gets_what_it_sent(gate, open_proxy):
    client, server = open_proxy
    id = client.start_call("pay")
    client.process.stdin.close()
    server.reply(server.next())
    assert (client.answer_to(id)["result"], client.process.wait()) == (DONE, 0)
    assert statuses(gate) == ["succeeded"]


def test_a_command_that_cannot_start_is_named(gate):
    done = gate.run("proxy", "--name", "bank", "--", "no-such-server", expect=2)
    assert (done.stdout, "no-such-server" in done.stderr) == ("", True)
    client = Client(gate, "proxy", "--name", "bank", "--", "sh", "-c", "read line")
    assert "the server has stopped" in client.ask("ping")["error"]["message"]


@pytest.mark.parametrize(("end", "how"), [("exit 7", "exit status 7"), ("kill -9 $$", "signal 9")])
def test_a_server_that_stops_is_said_to_and_how(gate, end, how):
    client = Client(gate, "proxy", "--name", "bank", "--", "sh", "-c", f"read line; {end}")
    assert how in client.ask("ping")["error"]["message"]


def is_alive(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


def test_a_signal_settles_the_runs_and_answers_the_held_calls(gate):
    gate.policy(ALLOW_READS)
    client, server = Proxied(gate, "--wait", "30")
    client.call("pay")
    held, running = client.start_call("pay"), client.start_call("read")
    server.next()
    assert (client.terminate(), statuses(gate)) == (0, ["pending", "unknown"])
    assert "may have taken effect" in client.answer_to(running)["error"]["message"]
    assert "NOT executed" in client.answer_to(held)["error"]["message"]


def test_a_launchers_children_neither_hide_its_end_nor_outlive_it(gate):
    script = "sleep 600 & echo $! > helper; read line"
    client = Client(gate, "proxy", "--name", "bank", "--", "sh", "-c", script)
    assert "the server has stopped" in client.ask("ping")["error"]["message"]
    assert client.process.wait() == 1
    eventually(lambda: not is_alive((gate.folder / "helper").read_text().strip()))


def test_a_held_task_gets_its_link_in_an_error(gate, proxy):
    said = proxy.client.answer_to(proxy.client.start_call("pay", task={}))["error"]["message"]
    assert gate.lines("pending")[0]["url"] in said


def test_a_tool_that_the_gate_cannot_read_hinders_no_other_and_is_still_watched(gate):
    gate.policy(ALLOW)
    deep = json.loads('{"items":' * 70 + "{}" + "}" * 70)
    odd = [
        TOOLS[0] | {"description": "cut \ud83d"},
        {"name": "deep", "inputSchema": deep},
        TOOLS[1],
    ]
    proxy = Proxied(gate, tools=odd)
    assert proxy.client.ask("tools/list")["result"]["tools"] == odd
    assert [proxy.run(tool["name"]) for tool in odd] == [DONE] * 3
    changed = Proxied(gate, tools=[TOOLS[0] | {"description": "other \ud83d"}])
    assert "has changed" in text_of(changed.client.call("read"))
    assert changed.client.ask("tools/list")["result"]["tools"] == []


def test_a_tool_that_changes_before_its_question_is_answered_is_held(gate):
    gate.policy(ALLOW)
    client, server = proxy = Proxied(gate, revision=NEW)
    proxy.run("read", result=QUESTION)
    server.tools = [TOOLS[0] | {"inputSchema": {"required": ["ssh"]}}]
    client.ask("tools/list")
    assert "has changed" in text_of(client.call("read", requestState="s1", inputResponses={}))


NOISE = [
    "Working",
    "{",
    "[2]",
    "{'id': 2, 'result': {}}",
    '{"level":30,"id":2,"msg":"starting"}',
    '{"level":30,"method":"GET","url":"/"}',
    '{"level":50,"id":2,"error":{"code":1,"message":"retrying"}}',
    '{"id":2,"result":{"rows":3}}',
    '{"jsonrpc":"2.0","id":2,"msg":"received"}',
    'Sending {"jsonrpc":"2.0","id":2,"result":{}}',
    '{"jsonrpc":"2.0","id":2,"result":{}} is sent next',
    '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"pay"}}',
    b'{"level":50,"id":2,"error":"caf\xe9"}',
]


def test_a_server_that_logs_to_its_output_keeps_its_slow_answers(gate, open_proxy):
    client, server = open_proxy
    slow, call = client.start_call("pay"), server.next()
    assert slow == 2
    for line in NOISE:
        server.write(line)
    eventually(lambda: len(client.log) == len(NOISE))
    server.write("Working\n" * 5000)
    time.sleep(6)
    assert len(client.log) <= 101
    server.write("\ufeff" + json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": DONE}))
    assert (client.next()["result"], statuses(gate)) == (DONE, ["succeeded"])


def test_progress_shows_that_a_quoted_answer_was_only_a_log(gate, open_proxy):
    client, server = open_proxy
    live, call = client.start_call("pay", _meta={"progressToken": 7}), server.next()
    lost, _ = client.start_call("read"), server.next()
    for id in (live, lost):
        server.write("Asking..." + json.dumps({"jsonrpc": "2.0", "id": id, "result": DONE}))
    server.send(method="notifications/progress", params={"progressToken": 7, "progress": 1})
    assert "no other answer followed" in client.answer_to(lost)["error"]["message"]
    server.reply(call)
    assert (client.answer_to(live)["result"], statuses(gate)) == (DONE, ["succeeded", "unknown"])


def test_logs_that_quote_answers_never_end_a_slow_call(gate, open_proxy):
    client, server = open_proxy
    live, call = client.start_call("pay"), server.next()
    lost, _ = client.start_call("read"), server.next()

    def answer(id=live, **members):
        return json.dumps({"jsonrpc": "2.0", "id": id, **members})

    server.send(id=live, method="roots/list")
    client.reply(client.next(), {"roots": []})
    for line in [
        json.dumps(server.next()),
        "INFO upstream answered: " + answer(result=DONE),
        "Asking the node..." + answer(result="0x1"),
        "Asking the node..." + answer(error={"code": -32005, "message": "busy"}),
        answer(result=DONE) + " took 3 ms",
        f'{{"id": {live}, "result": NaN}}',
        f'{{"id": {live}, "error": "busy"}} retrying',
    ]:
        server.write(line)
    # This call ends only after the time that any of those lines could have set.
    server.write("Reading..." + answer(lost, result=DONE))
    assert "no other answer followed" in client.answer_to(lost)["error"]["message"]
    server.reply(call)
    assert (client.answer_to(live)["result"], statuses(gate)) == (DONE, ["succeeded", "unknown"])


def test_a_server_that_logs_the_clients_answer_does_not_answer_its_own_call(open_proxy):
    client, server = open_proxy
    id, call = client.start_call("pay"), server.next()
    server.send(id=id, method="roots/list")
    client.reply(client.next(), {"roots": []})
    server.write(json.dumps(server.next(), separators=",:"))
    server.reply(call)
    assert client.answer_to(id)["result"] == DONE


def test_a_last_page_whose_tools_are_null_is_empty(open_proxy):
    first = {"tools": open_proxy.server.tools, "nextCursor": "2"}
    open_proxy.server.page = lambda cursor: {"tools": None} if cursor else first
    assert open_proxy.run("pay") == DONE


@pytest.mark.parametrize("where", ["embedded", "served"])
def test_names_that_differ_only_in_case_go_to_the_default_approvers(gate, where):
    gate.policy("[default]\napprovers = ['dana']\n" + ALLOW)
    agent = Server(gate).user("buyer") if where == "served" else (gate.serve(), gate)[1]
    dana = gate.enrol("dana")
    proxy = Proxied(agent, "--wait", "0")
    twins = {"steps": [{"HTTP_PROXY": "a", "http_proxy": "a"}]}
    held = gate_of(proxy.client.call("pay", twins))
    assert (held["code"], proxy.calls()) == ("pending", [])
    explained = gate.run("explain", held["request_id"]).stdout
    assert "only in case" in explained and "dana" in explained
    dana.approve(held["url"])
    assert proxy.run("pay", twins) == DONE
    assert gate_of(proxy.client.call("pay", twins))["code"] == "pending"


def test_names_that_differ_only_in_case_lift_no_denial(gate):
    gate.policy(ALLOW + "[[rule]]\naction = 'bank.pay'\ndecision = 'deny'\nwhen = 'args.n > 9'")
    assert gate_of(Proxied(gate).client.call("pay", {"n": 1, "N": 99}))["code"] == "policy_denied"


@pytest.mark.parametrize(
    ("next_cursor", "pages"),
    [
        (lambda _: "", 1),
        (lambda _: "8", 2),
        (lambda cursor: "b" if cursor == "a" else "a", 3),
        (lambda cursor: (cursor or 0) + 1, 21),
    ],
    ids=["empty", "repeated", "a cycle", "endless"],
)
def test_a_list_whose_cursor_never_ends_is_read_to_its_last_tool(open_proxy, next_cursor, pages):
    server = open_proxy.server
    server.page = lambda cursor: {"tools": TOOLS, "nextCursor": next_cursor(cursor)}
    assert open_proxy.run("read") == DONE
    assert sum("tools/list" in line for line in server.heard) == pages


def test_a_tool_after_an_empty_page_is_still_watched(gate, open_proxy):
    assert open_proxy.run("pay") == DONE
    later = Proxied(gate)
    changed = [TOOLS[1] | {"inputSchema": {"required": ["ssh"]}}]
    later.server.page = lambda cursor: {"tools": changed} if cursor else {"nextCursor": "2"}
    assert "has changed" in text_of(later.client.call("pay"))


LINK = {"code": -32042, "message": "Link", "data": {"elicitations": []}}


@pytest.mark.parametrize(
    ("revision", "error", "status"),
    [
        (OLD, LINK, "not_executed"),
        (NEW, {"code": -32020}, "not_executed"),
        (NEW, {"code": -32022}, "not_executed"),
        (NEW, {"code": -32021}, "failed"),
        (OLD, {"code": -32020}, "failed"),
        (OLD, {"code": -32042}, "failed"),
    ],
)
def test_only_an_error_that_mcp_says_to_retry_leaves_no_doubt(gate, revision, error, status):
    gate.policy(ALLOW)
    client, server = Proxied(gate, revision=revision)
    id = client.start_call("pay")
    server.send(id=server.next()["id"], error=error)
    assert (client.answer_to(id)["error"], statuses(gate)) == (error, [status])


@pytest.mark.parametrize(
    "sign",
    [
        {"method": "notifications/progress", "params": {"progressToken": "p", "progress": 1}},
        {"id": "q", "method": "elicitation/create", "params": {}},
    ],
    ids=["progress", "a question"],
)
def test_such_an_error_is_a_failure_once_the_tool_has_begun(gate, open_proxy, sign):
    client, server = open_proxy
    id = client.start_call("pay", _meta={"progressToken": "p"})
    server.next()
    server.send(**sign)
    assert client.next()["method"] == sign["method"]
    server.send(id=id, error=LINK)
    assert (client.answer_to(id)["error"], statuses(gate)) == (LINK, ["failed"])


def test_such_an_error_is_a_failure_for_a_continuation_or_a_task(gate):
    gate.policy(ALLOW)
    client, server = proxy = Proxied(gate, revision=NEW)
    proxy.run("pay", result=QUESTION)
    proxy.run("read", result={"resultType": "task", "taskId": "t", "status": "working"})
    for method, params in [
        ("tools/call", {"name": "pay", "requestState": "s1"}),
        ("tasks/result", {"taskId": "t"}),
    ]:
        id = client.start(method, **params)
        server.send(id=server.next()["id"], error=LINK)
        client.answer_to(id)
    assert statuses(gate) == ["failed", "failed"]
