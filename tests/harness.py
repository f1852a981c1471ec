"""Helpers that drive a gate as its users do: through the `ep` command and over HTTP."""

import base64
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
import urllib.error
import urllib.request
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import emilia_verify
import pexpect
import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

ROOT = Path(__file__).resolve().parent.parent
BUILT = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / os.environ.get("EP_PROFILE", "debug")
EP = str(BUILT / "ep")
# The timeout, in seconds, for anything that a test waits for.
PATIENCE = 60

# Allows any action that has no command. Append a `when` line to give it a condition.
BARE_ALLOW = "[[rule]]\naction = '*'\ndecision = 'allow'\n"
# Allows any action, with or without a command.
ALLOW = BARE_ALLOW + "when = 'true || command == null'\n"
ALLOW_ONCE = ALLOW + "once = 'args.id'\n"
TWO_PEOPLE = "[default]\nquorum = 2\n"
# The default guarded command. It appends its arguments to a file, which `Gate.effects` reads.
PAY = ["sh", "-c", 'echo "$EP_PARAMS" >> effects']


def give_up(reason):
    """Skips the test, or fails it if EP_SKIP_NOTHING is set."""
    (pytest.fail if os.environ.get("EP_SKIP_NOTHING") else pytest.skip)(reason)


def program(*names):
    """Returns the path of the first of `names` that is installed, or calls `give_up`."""
    for name in names:
        if path := shutil.which(name):
            return path
    give_up(f"{names[0]} is not installed")


def faketime(*time):
    """A `Gate.prefix` that runs commands at another time, given by faketime's arguments."""
    # A killed faketime leaves files named by its process id, and the next with that id then fails.
    script = 'rm -f /dev/shm/sem.faketime_sem_$$ /dev/shm/faketime_shm_$$; exec "$0" "$@"'
    return [program("sh"), "-c", script, program("faketime"), "--exclude-monotonic", *time]


def eventually(probe):
    """Polls `probe` until it returns a true value, and returns that. Fails on timeout."""
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def protect(params=None, *options, action="pay", command=PAY):
    """Returns the arguments of an `ep protect` command, for `Gate.run` or `Gate.json`."""
    text = params if isinstance(params, str) else json.dumps(params or {})
    return ["protect", action, "--params", text, *options, "--", *command]


class Gate:
    """Runs `ep` commands in `folder`, on a gate whose home is inside it.

    Set `prefix` to run them under another program, such as strace or faketime.
    """

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        inherited = {name: value for name, value in os.environ.items() if name[:3] != "EP_"}
        self.env = inherited | {"EP_HOME": str(self.home)}
        self.prefix = []
        self.started = []

    def run(self, *args, expect=0, input="", **options):
        """Runs `ep` and asserts that its exit status is `expect`. None accepts any status."""
        done = subprocess.run(
            [*self.prefix, EP, *args],
            **{"env": self.env, "cwd": self.folder, **options},
            input=input,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        assert expect in (None, done.returncode), done
        return done

    def lines(self, *args, expect=0):
        """Runs `ep --json`, and returns each line of its output, parsed."""
        output = self.run("--json", *args, expect=expect).stdout
        return [json.loads(line) for line in output.splitlines()]

    def json(self, *args, expect=0):
        """Runs `ep --json`, and returns its only line of output, parsed."""
        (only,) = self.lines(*args, expect=expect)
        return only

    def save(self, name, *args):
        """Runs `ep`, writes its output to the file `name`, and returns `name`."""
        (self.folder / name).write_text(self.run(*args).stdout)
        return name

    def start(self, *args, executable=EP):
        """Starts `ep` in the background, with pipes. `close` kills it."""
        process = subprocess.Popen(
            [*self.prefix, executable, *args],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def wait_for_person(self, params=None, *options, **details):
        """Starts `ep protect --wait`. Returns the process, and its request once that is pending."""
        process = self.start("--json", *protect(params, "--wait", *options, **details))
        return process, json.loads(process.stderr.readline())

    def serve(self):
        """Starts `ep approve`, which serves the pages. Returns the process and the inbox's URL."""
        process = self.start("approve", "--json")
        return process, json.loads(process.stdout.readline())["inbox"]

    def terminal(self, *args):
        """Starts `ep` on a pseudo-terminal, and returns the pexpect child."""
        options = {"env": self.env, "cwd": self.folder, "encoding": "utf-8", "timeout": PATIENCE}
        return pexpect.spawn(EP, list(args), **options)

    def policy(self, text):
        """Replaces the gate's policy with `text`."""
        self.run("policy", "apply", "-", "--replace", input=text)

    def enrol(self, name, vouched_by=None, key=None):
        """Enrols an approver and returns their `Passkey`. The pages must already be served.

        After the first approver, pass an enrolled one as `vouched_by` to sign the enrolment.
        """
        person = Passkey(name, key=key)
        page = person.enrol(self.json("approver", "invite", name)["url"])
        if vouched_by:
            vouched_by.approve(re.search(r'id="signoff" href="([^"]+)"', page)[1])
        return person

    def effects(self):
        """Returns one line for each time that the `PAY` command has run."""
        file = self.folder / "effects"
        return file.read_text().splitlines() if file.exists() else []

    def status(self, request):
        return self.json("explain", request["id"])["status"]

    def audit(self):
        """Exports the ledger, and asserts that it verifies."""
        log, pins = self.save("log.jsonl", "log", "export"), self.save("pins.json", "pins")
        self.run("log", "verify", log, "--pins", pins)

    def close(self):
        for process in self.started:
            if process.poll() is None:
                kill(process)


def write(gate, files):
    """Writes `files`, a map from path to text or JSON value, into the gate's folder."""
    for name, content in files.items():
        (path := gate.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def race(gate, commands):
    """Starts the `ep` commands at the same moment, and counts their exit statuses."""
    hold = ["-c", 'read go && exec "$@"', "sh", EP]
    racers = [gate.start(*hold, *command, executable="sh") for command in commands]
    for racer in racers:
        racer.stdin.write("go\n")
        racer.stdin.flush()
    return Counter(racer.wait() for racer in racers)


def last_receipt(gate):
    return gate.json("receipt", gate.lines("log")[-1]["id"])


def upstream_accepts(gate, receipt):
    """Whether `emilia_verify`, the protocol's reference verifier, accepts the receipt."""
    pins = gate.json("pins")
    if "payload" in receipt:
        result = emilia_verify.verify_receipt(receipt, pins["issuer_public_key"])
        return result.valid and result.checks["anchor"]
    options = {
        "approverKeys": pins["approver_keys"],
        "logPublicKey": pins["log_public_key"],
        "rpId": pins["rp_id"],
        "allowedOrigins": pins["allowed_origins"],
    }
    return emilia_verify.verify_trust_receipt(receipt, options)["valid"]


def kill(process):
    """Kills a process that a test started, and its process group."""
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def origin_of(url):
    return "http://" + urlsplit(url).netloc


def http(url, body=None, headers=None):
    """Returns the status, text and headers. A `body` is posted as the page's script would do."""
    sent = {"Origin": origin_of(url), "Content-Type": "application/json"} if body else {}
    data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    request = urllib.request.Request(url, data, sent | (headers or {}))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        reply = direct.open(request, timeout=PATIENCE)
    except urllib.error.HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, reply.read().decode(), reply.headers


def page_at(url, body=None, headers=None):
    """Like `http`, but asserts status 200 and returns only the text."""
    status, text, _ = http(url, body, headers)
    assert status == 200, text
    return text


def is_served(url):
    try:
        return http(url)[0] == 200
    except OSError:
        return False


def b64(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def cbor_bytes(data):
    return b"\x59" + len(data).to_bytes(2, "big") + data


def cose_rsa(modulus, exponent, leading_zeros=0):
    """Returns an RS256 public key in COSE."""
    n, e = (
        cbor_bytes(number.to_bytes((number.bit_length() + 7) // 8 + leading_zeros, "big"))
        for number in (modulus, exponent)
    )
    return bytes.fromhex("a401030339010020") + n + b"\x21" + e


class Passkey:
    """A simulated browser and WebAuthn authenticator, which share no code with the gate."""

    def __init__(self, name, origin=None, key=None):
        """`origin` is the pages' public origin, if they are behind a reverse proxy.

        With an RSA private `key`, the passkey is RS256.
        """
        self.name, self.origin = name, origin
        self.rp_id_hash = hashlib.sha256(
            (urlsplit(origin or "").hostname or "localhost").encode()
        ).digest()
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.id = os.urandom(16)
        self.credential = b64(self.id)
        self.counter = 0

    def cose_key(self):
        numbers = self.key.public_key().public_numbers()
        if isinstance(self.key, rsa.RSAPrivateKey):
            return cose_rsa(numbers.n, numbers.e)
        x, y = numbers.x.to_bytes(32, "big"), numbers.y.to_bytes(32, "big")
        return bytes.fromhex("a5010203262001215820") + x + bytes.fromhex("225820") + y

    def sign(self, message):
        if isinstance(self.key, rsa.RSAPrivateKey):
            return self.key.sign(message, padding.PKCS1v15(), hashes.SHA256())
        return self.key.sign(message, ec.ECDSA(hashes.SHA256()))

    def create(self, challenge, url):
        """Returns a registration response, as `navigator.credentials.create` would."""
        data = self.rp_id_hash + b"\x45" + bytes(4 + 16) + b"\x00\x10" + self.id + self.cose_key()
        cbor = b"\xa3\x63fmt\x64none\x67attStmt\xa0\x68authData" + cbor_bytes(data)
        client = self.client_data("webauthn.create", challenge, url)
        return {"attestation_object": b64(cbor), "client_data_json": b64(client)}

    def get(self, challenge, url, flags=0x05):
        """Returns a signed assertion, as `navigator.credentials.get` would."""
        self.counter += 1
        data = self.rp_id_hash + bytes([flags]) + self.counter.to_bytes(4, "big")
        client = self.client_data("webauthn.get", challenge, url)
        signature = self.sign(data + hashlib.sha256(client).digest())
        parts = {"authenticator_data": data, "client_data_json": client, "signature": signature}
        return {name: b64(part) for name, part in parts.items()}

    def enrol(self, url):
        challenge = re.search(r'data-challenge="([^"]+)"', page_at(url))[1]
        return self.post(url, self.create(challenge, url))

    def answer(self, url, comment=None, flags=0x05):
        """Signs the request at `url`, and returns the approval without submitting it."""
        shown = re.search(r'data-shown="([^"]+)"', page_at(url))[1]
        draft = {"approver": self.name, "comment": comment, "shown": shown}
        offer = json.loads(self.post(url + "/challenge", draft))
        return {
            "draft": draft,
            "issued_at": offer["issued_at"],
            "key_id": offer["keys"][-1]["key_id"],
            "signature": {"passkey": self.get(offer["challenge"], url, flags)},
        }

    def approve(self, url, comment=None):
        """Signs the request at `url`, and submits the approval."""
        return self.post(url + "/approve", self.answer(url, comment))

    def post(self, url, body):
        return page_at(url, body, {"Origin": self.origin or origin_of(url)})

    def client_data(self, kind, challenge, url):
        origin = self.origin or origin_of(url)
        return json.dumps({"type": kind, "challenge": challenge, "origin": origin}).encode()
