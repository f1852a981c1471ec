"""Runs the commands of the Dockerfile and the compose file, with no container engine.

Only addresses and paths are changed: each container's become loopback's and a temporary folder's.
"""

import glob
import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from harness import (
    EP,
    PATIENCE,
    ROOT,
    Passkey,
    eventually,
    http,
    is_served,
    program,
    upstream_accepts,
)
from packages import conda_tool, run
from servers import Postgres, another_home, free_port

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
PASSWORD = secrets.token_hex(32)


def instruction(name):
    """The arguments of the Dockerfile's last instruction of that name."""
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.M)[-1]


def compose(**variables):
    """Runs `docker-compose config`, which gives the file with its variables filled in."""
    line = [conda_tool("docker-compose", "5") / "docker-compose", "--env-file", os.devnull]
    line += ["--file", ROOT / "deploy/compose.yaml", "config", "--format", "json"]
    return subprocess.run(line, env=variables, capture_output=True, text=True)


def mount(service, volume):
    (found,) = (each for each in service["volumes"] if Path(each["source"]).name == volume)
    return found["target"]


@pytest.fixture(scope="module")
def services():
    done = compose(EP_DOMAIN=f"localhost:{free_port()}", EP_DATABASE_PASSWORD=PASSWORD)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.fixture
def database(services):
    """PostgreSQL, set up from the service's variables as its image would do."""
    service, server = services["database"], Postgres()
    env = service["environment"]
    user, password = env["POSTGRES_USER"], server.folder / "password"
    password.write_text(env["POSTGRES_PASSWORD"])
    initdb = [*glob.glob("/usr/lib/postgresql/*/bin/initdb"), "initdb"][0]
    line = [initdb, "--no-sync", "--username", user, "--pwfile", password, server.folder / "data"]
    if os.geteuid() == 0:
        shutil.chown(server.folder, "postgres")
        line = ["runuser", "-u", "postgres", "--", *line]
    run(*line, "--encoding=UTF8", *shlex.split(env["POSTGRES_INITDB_ARGS"]), cwd="/")
    server.start(*service["command"][2::2])
    try:
        url = f"postgres://{user}:{env['POSTGRES_PASSWORD']}@127.0.0.1:{server.port}/postgres"
        server.sql(f"CREATE DATABASE {env['POSTGRES_DB']}", url)
        run(*service["healthcheck"]["test"][1:], "--port", server.port)
        yield server
    finally:
        server.close()


def start(gate, name, line, env):
    """Starts a service's process, with its output in the file `name`.log."""
    with (gate.folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen(line, env=env, stdout=log, stderr=log, start_new_session=True)
    gate.started.append(process)
    return process


def start_proxy(gate, service, address):
    """Starts Caddy, and returns the file that will hold its root certificate."""
    local = f"{{\n\tdefault_bind 127.0.0.1\n\thttp_port {free_port()}\n"
    text = (ROOT / "deploy/Caddyfile").read_text().replace("{\n", local, 1)
    (file := gate.folder / "Caddyfile").write_text(text.replace("gate:7411", address))
    name, *args = (
        word.replace(mount(service, "Caddyfile"), str(file)) for word in service["command"]
    )
    folders = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(gate.folder))
    start(gate, "proxy", [conda_tool(name, "2.11") / name, *args], service["environment"] | folders)
    return gate.folder / "caddy/pki/authorities/local/root.crt"


def test_the_services_take_an_action_to_its_signature(gate, services, database, monkeypatch):
    service, address = services["gate"], f"127.0.0.1:{free_port()}"
    socket = mount(service, "socket")
    assert socket == mount(services["database"], "socket")

    def local(text):
        text = re.sub(r"[\d.]+:7411", address, text)
        text = text.replace(socket, f"{database.folder}&port={database.port}")
        return text.replace(mount(service, "home"), str(gate.folder))

    variables = dict([instruction("ENV").split("=")]) | service["environment"]
    gate.env = {name: local(value) for name, value in variables.items()}
    assert Path(gate.env["HOME"]) == gate.folder
    assert json.loads(instruction("ENTRYPOINT")) == ["ep"]
    server = start(gate, "gate", [EP, *map(local, service["command"])], gate.env)
    check = json.loads(local(instruction("HEALTHCHECK").partition(" CMD ")[2]))
    check[0] = program(check[0])

    def is_healthy():
        return subprocess.run(check, env={}).returncode == 0

    eventually(is_healthy)
    root = start_proxy(gate, services["proxy"], address)
    eventually(root.exists)
    monkeypatch.setenv("SSL_CERT_FILE", str(root))
    url = "https://" + services["proxy"]["environment"]["EP_DOMAIN"]
    eventually(lambda: is_served(f"{url}/api/health"))

    manual = (ROOT / "docs/deploying.md").read_text()
    (create_key,) = re.findall(r"^docker compose exec gate ep (key .*)", manual, re.M)
    admin, agent = another_home(gate, "admin"), another_home(gate, "agent")
    admin.env |= {"EP_BASE_URL": url, "EP_API_KEY": gate.run(*create_key.split()).stdout.strip()}
    agent.env |= {"EP_BASE_URL": url, "EP_API_KEY": admin.run("key", "create", "a").stdout.strip()}
    dana = Passkey("dana", origin=url)
    dana.enrol(admin.json("approver", "invite", "dana")["url"])
    waiter, request = agent.wait_for_person({"amount": 40})
    dana.approve(request["url"])
    assert (waiter.wait(), agent.effects()) == (0, ['{"amount":40}'])
    receipt = agent.json("receipt", request["id"])
    assert receipt["signoffs"]
    assert upstream_accepts(admin, receipt)

    with pytest.raises(subprocess.CalledProcessError) as refused:
        database.sql("SELECT 1", f"postgres://ep:x@/ep?host={database.folder}&port={database.port}")
    assert "password authentication failed" in refused.value.stderr
    database.crash()
    assert not is_healthy()
    server.terminate()
    assert server.wait() == 0

    # A request that fails is one that the proxy logs.
    keys = [user.env["EP_API_KEY"] for user in (admin, agent)]
    assert http(request["url"], headers={"Referer": request["url"], "X-Key": keys[0]})[0] == 502
    eventually(lambda: '"status":502' in (gate.folder / "proxy.log").read_text())
    logs = "".join(log.read_text() for log in [*gate.folder.glob("*.log"), database.folder / "log"])
    for secret in [PASSWORD, *keys, Path(urlsplit(request["url"]).path).name]:
        assert secret not in logs


@pytest.mark.parametrize("missing", ["EP_DOMAIN", "EP_DATABASE_PASSWORD"])
def test_there_is_no_default_host_name_or_password(missing):
    done = compose(**{"EP_DOMAIN": "localhost", "EP_DATABASE_PASSWORD": PASSWORD, missing: ""})
    assert done.returncode != 0
    assert missing in done.stderr


def test_only_the_proxy_is_published_and_the_gate_is_not_root(services):
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert services["database"]["network_mode"] == "none"
    assert int(instruction("USER").partition(":")[0]) > 0
    assert "user" not in services["gate"]


def test_the_build_is_given_the_workspace_and_no_secret(tmp_path):
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert rules[1] == "*"
    allowed = [rule[1:] for rule in rules if rule.startswith("!")]
    sent = [path for path in ROOT.iterdir() if any(fnmatch(path.name, each) for each in allowed)]
    assert not {".env", ".git", "deploy", "target"} & {path.name for path in sent}
    for path in sent:
        (shutil.copytree if path.is_dir() else shutil.copy)(path, tmp_path / path.name)
    run("cargo", "tree", "--locked", "--offline", "--package", "ep-cli", cwd=tmp_path)


def test_the_image_refuses_to_give_each_replica_a_gate_of_its_own(gate):
    name, _ = instruction("ENV").split("=")
    gate.env = {name: str(gate.folder), "KUBERNETES_SERVICE_HOST": "127.0.0.1"}
    line = [EP, "serve", "--listen", f"127.0.0.1:{free_port()}"]
    done = subprocess.run(line, env=gate.env, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode and "each replica would get a gate of its own" in done.stderr
