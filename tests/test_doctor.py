"""Tests of `ep doctor` on real faults, and of `ep completions` in bash."""

import gzip
import json
import os
import signal
import socket
import subprocess
import sys

import pexpect
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from harness import ALLOW, EP, PATIENCE, ROOT, eventually, faketime, program, protect
from servers import Server, another_home, free_port
from tls import KEY, certificate

SIGNED = "[[rule]]\naction = 'ep.admin.policy'\ndecision = 'signoff'\n"
# A TLS proxy in front of a port. It prints its own.
PROXY = """
import asyncio, ssl, sys
async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()
async def relay(reader, writer):
    inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", sys.argv[1])
    await asyncio.gather(copy(reader, inner_writer), copy(inner_reader, writer))
async def main():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()
asyncio.run(main())
"""


def problems(gate):
    """Runs `ep doctor`, and returns each fault and warning by its code."""
    done = gate.run("doctor", "--json", expect=None)
    findings = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == any(each["status"] == "fault" for each in findings), done
    for secret in ["ep_live_own_", "hunter2", "/signoff/", "/inbox/"]:
        assert secret not in done.stdout + done.stderr
    found = {each["code"]: each for each in findings if "code" in each}
    assert all(each["advice"] for each in found.values())
    return found


def only(gate, code, status="fault"):
    """Asserts that `code` is the one problem, and returns its message and advice."""
    found = problems(gate)
    assert {code: each["status"] for code, each in found.items()} == {code: status}, found
    return f"{found[code]['message']}\n{found[code]['advice']}"


def files(folder):
    return {path.name: (path.stat().st_mode, path.read_bytes()) for path in folder.iterdir()}


@pytest.fixture
def sound(gate):
    """An embedded gate with one approver, which no process has open."""
    process, _ = gate.serve()
    gate.enrol("dana")
    process.terminate()
    process.wait()
    gate.policy(ALLOW)
    return gate


def test_it_creates_no_home(gate):
    assert "ep approver invite" in only(gate, "no_gate")
    assert not gate.home.exists()
    gate.home.mkdir(0o700)
    (gate.home / "policy.toml").write_text("[[rule]")
    assert set(problems(gate)) == {"no_gate", "policy_unreadable"}
    assert list(files(gate.home)) == ["policy.toml"]


def test_it_changes_nothing_in_a_home_or_a_backup(sound):
    (sound.home / "policy.toml").write_text("[default]\r\n", encoding="utf-16")
    before = files(sound.home)
    assert sound.run("doctor").stdout.endswith("0 faults, 0 warnings.\n")
    assert files(sound.home) == before

    sound.run("backup", "copy")
    sound.env["EP_HOME"] = str(copy := sound.folder / "copy")
    before = files(copy)
    assert "restored from a backup" in only(sound, "frozen")
    assert files(copy) == before


def test_faults_of_the_home(sound):
    sound.home.chmod(0o777)
    assert f"chmod 700 {sound.home}" in only(sound, "home_exposed")
    sound.home.chmod(0o755)
    (sound.home / "keys.json").chmod(0o644)
    assert f"chmod 600 {sound.home}/keys.json" in only(sound, "home_exposed")
    sound.home.chmod(0o700)

    (sound.home / "store.db").chmod(0o400)
    if os.geteuid() == 0:
        sound.prefix = [program("setpriv"), "--bounding-set=-dac_override"]
    assert "store.db" in only(sound, "home_unusable")
    (sound.home / "store.db").unlink()
    assert "store.db is missing" in only(sound, "store_corrupt")
    sound.env["EP_HOME"] += "/keys.json"
    assert "not a folder" in only(sound, "home_unusable")


def test_faults_of_the_policy(sound):
    file = sound.home / "policy.toml"
    file.write_text(ALLOW + "colour = 1\n")
    assert "line 5" in only(sound, "policy_unreadable")
    file.write_text("mode = 'observe'\n" + ALLOW)
    only(sound, "observing", "warning")

    sound.policy(SIGNED)
    file.write_text(SIGNED + ALLOW)
    assert "not signed" in only(sound, "policy_unsigned")
    request = sound.json("pending")
    assert request["id"] in only(sound, "policy_pending")


def test_rules_that_the_enrolled_people_cannot_meet(sound):
    rule = "[[rule]]\nname = 'wires'\naction = 'wire'\ndecision = 'signoff'\n"
    sound.policy(rule + "approvers = ['dana', 'lee']\nquorum = 2\n")
    said = only(sound, "too_few_approvers")
    assert "wires" in said and "for lee," in said
    sound.policy(rule + "approvers = ['lee']\nescalate = { after = '1m', to = ['dana'] }\n")
    only(sound, "too_few_approvers", "warning")
    sound.policy(rule + "signer = 'context.customer'\nguests = true\nquorum = 2\n")
    assert problems(sound) == {}
    sound.run("approver", "revoke", "dana")
    assert "--recover" in only(sound, "nobody_enrolled")


def test_a_freeze_and_a_clock_that_was_set_back(sound):
    sound.prefix = faketime("-f", "-2h")
    assert "behind the newest ledger entry" in only(sound, "clock_skew")
    sound.prefix = []
    sound.run("freeze")
    assert "ep unfreeze" in only(sound, "frozen")


def test_pages_that_a_suspended_process_holds(sound):
    process, _ = sound.serve()
    assert problems(sound) == {}
    process.send_signal(signal.SIGSTOP)
    assert "Ctrl-Z" in only(sound, "pages_stuck")


def test_receivers_that_hear_nothing(sound):
    sound.run("notify", "add", "webhook", f"http://127.0.0.1:{free_port()}/hunter2")
    only(sound, "no_server", "warning")
    Server(sound)
    sound.policy("[default]\n")
    sound.run(*protect(), expect=3)
    eventually(lambda: "receiver_failing" in problems(sound))


def test_it_does_not_upgrade_a_store(gate):
    gate.home.mkdir(0o700)
    for name in ["keys.json", "store.db"]:
        kept = ROOT / f"tests/stores/format-1/{name}.gz"
        (gate.home / name).write_bytes(gzip.decompress(kept.read_bytes()))
    before = files(gate.home)
    only(gate, "store_older", "warning")
    assert files(gate.home) == before


def test_an_agent_an_auditor_and_the_servers_own_host(gate, either_server):
    bot, auditor = either_server.user("bot"), either_server.user("auditor", "--audit")
    only(gate, "nobody_enrolled")
    only(bot, "nobody_enrolled")
    gate.enrol("dana")
    entries = gate.json("status")["entries"]
    assert problems(gate) == problems(bot) == {}
    only(auditor, "key_cannot_act", "warning")
    assert gate.json("status")["entries"] == entries
    assert not bot.home.exists()

    (gate.home / "policy.toml").write_text("[[rule]")
    only(gate, "policy_unreadable")
    assert "policy_unreadable" in problems(auditor)
    gate.policy("[default]\nquorum = 2\n")
    gate.run("freeze")
    assert set(problems(auditor)) == {"key_cannot_act", "too_few_approvers", "frozen"}


def test_faults_of_an_agents_settings(gate, server):
    gate.enrol("dana")
    bot = server.user("bot")
    bot.prefix = faketime("-f", "+10m")
    assert "ahead of the server's" in only(bot, "clock_skew")
    bot.prefix = []

    gate.run("key", "revoke", "bot")
    assert "revoked" in only(bot, "unauthorized")
    bot.env["EP_API_KEY"] = bot.key[5:]
    only(bot, "unauthorized")
    for url, code in {
        f"{server.url}/api": "not_a_gate",
        server.url.replace("http", "https"): "tls_failed",
        "gate": "invalid_input",
    }.items():
        bot.env["EP_BASE_URL"] = url
        only(bot, code)
    bot.env["EP_BASE_URL"] = server.url
    server.stop()
    assert "refused" in only(bot, "authority_unreachable")


def test_it_gives_up_on_a_server_or_a_database_that_hangs(gate, server):
    bot, other = server.user("bot"), another_home(gate, "other")
    server.process.send_signal(signal.SIGSTOP)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        other.env["EP_DATABASE"] = f"postgres://ep:hunter2@127.0.0.1:{silent.getsockname()[1]}/ep"
        for doctor in [bot.start("doctor"), other.start("doctor")]:
            said = doctor.communicate(timeout=PATIENCE)[0]
            assert doctor.returncode == 1 and "did not answer within 4 seconds" in said
            assert "hunter2" not in said


def test_tls_and_the_pages_origin(gate, server):
    gate.enrol("dana")
    bot = server.user("bot")
    (gate.folder / "certificate.pem").write_bytes(certificate("localhost"))
    private = KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (gate.folder / "key.pem").write_bytes(private)
    proxy = gate.start("-c", PROXY, str(server.port), executable=sys.executable)
    bot.env["EP_BASE_URL"] = url = f"https://localhost:{int(proxy.stdout.readline())}"
    assert "certificate" in only(bot, "tls_failed")
    bot.env["SSL_CERT_FILE"] = str(gate.folder / "certificate.pem")
    assert f"--public-url {url}" in only(bot, "local_origin")

    other = another_home(gate, "other")
    other.env["SSL_CERT_FILE"] = bot.env["SSL_CERT_FILE"]
    Server(other, "--public-url", url)
    assert set(problems(other)) == {"another_gate", "nobody_enrolled"}


def test_faults_of_a_database(gate, postgres):
    gate.env["EP_DATABASE"] = url = postgres.new_database()
    only(gate, "no_gate")
    assert postgres.sql("SELECT count(*) FROM pg_namespace WHERE nspname = 'ep'", url) == "0"
    assert not gate.home.exists()

    server = Server(gate)
    gate.enrol("dana")
    gate.run(*protect(), expect=3)
    gate.prefix = faketime("-f", "+30s")
    lines = gate.lines("doctor", expect=1)
    (fault,) = [each["message"] for each in lines if each["status"] == "fault"]
    assert "ahead of the database's" in fault
    gate.prefix = []
    server.stop()
    only(gate, "authority_unreachable")

    gate.env["EP_DATABASE"] = postgres.new_database()
    assert "another gate" in only(gate, "store_corrupt")
    gate.env["EP_DATABASE"] = f"postgres://ep:hunter2@127.0.0.1:{free_port()}/ep"
    assert "PostgreSQL" in only(gate, "store_unreachable")


def test_bash_completes_commands_options_and_values(gate):
    env = gate.env | {"PATH": f"{os.path.dirname(EP)}:{os.environ['PATH']}", "PS1": "ready> "}
    env |= {"INPUTRC": os.devnull, "HISTFILE": os.devnull, "TERM": "dumb"}
    options = {"env": env, "cwd": gate.folder, "encoding": "utf-8", "timeout": PATIENCE}
    (gate.folder / "rules.toml").touch()
    with pexpect.spawn(program("bash"), ["--norc", "--noprofile"], **options) as bash:
        bash.sendline('source <(ep completions bash); ep() { echo "ran: $*."; }')
        for typed, completed in {
            "ep doc\t--js\t": "doctor --json",
            "ep pol\tch\t--rep\t": "policy check --replace",
            "ep key rotate-s\t": "key rotate-signing",
            "ep completions z\t": "completions zsh",
            "ep policy apply rul\t": "policy apply rules.toml",
        }.items():
            bash.sendline(typed)
            bash.expect(r"ran: ([^$\r]*)\.\r")
            assert bash.match[1] == completed
    assert not gate.home.exists()


def test_each_shell_has_a_script(gate):
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"]:
        assert "doctor" in gate.json("completions", shell)["script"]
    assert "possible values" in gate.run("completions", "csh", expect=2).stderr
    closed = subprocess.run(f"{EP} completions bash | true", shell=True, capture_output=True)
    assert closed.stderr == b""
