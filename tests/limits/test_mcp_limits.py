"""Tests of the limits on traffic through `ep proxy`. It must keep answering after each refusal."""

from harness import eventually
from limits import V1, GiB, KiB, Limit, MiB, Refused, compact, each, ledger, names, object_of
from wire import ALLOW_READS, DONE, TOOLS, Proxied, text_of


def result_of(message):
    if "error" in message:
        raise Refused(message["error"]["message"])
    if message["result"].get("isError"):
        raise Refused(text_of(message["result"]))
    return message["result"]


def from_the_client(proxy, n):
    client, server = proxy
    client.write(compact({"jsonrpc": "2.0", "id": "big", "method": "ping"}).ljust(n))
    if n <= 64 * MiB:
        server.reply(server.next(), {})
    assert result_of(client.next()) == {}


def from_the_server(proxy, n):
    client, server = proxy
    id = client.start_call("read")
    server.write(compact({"jsonrpc": "2.0", "id": server.next()["id"], "result": DONE}).ljust(n))
    assert result_of(client.answer_to(id)) == DONE


def calls(proxy, n):
    client, server = proxy
    for serial in range(n):
        client.start_call("read", {"serial": serial})
    for call in [server.next() for _ in range(min(n, 1000))]:
        server.reply(call)
    answers = [client.next() for _ in range(n)]
    assert sum(each.get("result") == DONE for each in answers) == 1000
    for each_answer in answers:
        result_of(each_answer)


@each(
    Limit("client's message", 64 * MiB, from_the_client, "67108864 bytes", long=True, memory=GiB),
    Limit("server's message", 64 * MiB, from_the_server, "67108864 bytes", long=True, memory=GiB),
    # Each call has a thread, whose mostly unused stack counts towards the memory cap.
    Limit("calls", 1000, calls, "1000 calls are in progress", long=True, memory=4 * GiB),
)
def test_a_proxy(gate, limit):
    gate.policy(ALLOW_READS)
    limit.check(proxy := Proxied(gate))
    assert proxy.run("read") == DONE


def tools(gate, n):
    others = [TOOLS[0] | {"name": name} for name in names(n - len(TOOLS))]
    client, server = Proxied(gate, tools=TOOLS + others)
    id = client.start_call("read")
    eventually(lambda: server.calls() or not client.inbox.empty())
    if server.calls():
        server.reply(server.next())
    assert result_of(client.answer_to(id)) == DONE


@each(Limit("tools", 10_000, tools, "over 10000", long=True))
def test_a_servers_tools(gate, limit):
    gate.policy(ALLOW_READS)
    limit.check(gate)


def definition(api, n):
    assert api.send(f"{V1}/tools", {"tools": {"bank.read": object_of(n)}})["changed"] == []


@each(Limit("definition", 256 * KiB, definition, "262144 bytes", far=3 * MiB))
def test_what_the_gate_keeps_of_a_tool(api, limit):
    limit.check(api, lambda: ledger(api.gate))


def test_a_proxy_pins_a_larger_definition_by_its_hash(gate):
    gate.policy(ALLOW_READS)
    proxy = Proxied(gate, tools=[object_of(MiB, **TOOLS[0])])
    assert proxy.run("read") == DONE
    proxy = Proxied(gate, tools=[object_of(MiB + 1, **TOOLS[0])])
    assert "changed" in text_of(proxy.client.call("read"))
