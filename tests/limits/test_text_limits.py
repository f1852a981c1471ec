"""Tests of the limits on the size of protected text, and on the work that it can demand."""

import base64
import hashlib
import zlib

from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from limits import GiB, Limit, MiB, Refused, each, ep, names

PASSWORD = ["--password-env", "PW"]


def block(word="A", text="secret\n"):
    return f"// <( BEGIN {word} )>\n{text}// <( END {word} )>\n"


def work(gate, text, command, *args):
    """Runs an `ep text` command on `text` and returns the result. A refusal must change nothing."""
    (file := gate.folder / "a.ept").write_text(text)
    try:
        ep(gate, "text", command, "a.ept", *args)
    except Refused:
        # Compare outside the assert, or pytest would try to diff 512 MiB.
        is_intact = file.read_text() == text
        assert is_intact
        raise
    return file.read_text()


def encrypt(gate, *more, words=("A",), pbkdf="$argon2$m=8,p=1,t=1"):
    text = "".join(map(block, words))
    sealed = work(gate, text, "encrypt", *words, *PASSWORD, "--pbkdf", pbkdf, *more)
    assert "secret" not in sealed
    assert work(gate, sealed, "decrypt", *words, *PASSWORD) == text


def reading(text_of):
    return lambda gate, n: work(gate, text_of(n), "verify")


def deep(n):
    return "// <( BEGIN A )>\n" * n + "// <( END A )>\n" * n


def directive(n):
    return f"// <( ENCRYPTED {'A x:'.ljust(n, 'y')} )>\n// <( DATA AAAA )>\n// <( END A )>\n"


def grown(gate, n):
    """Fetches a stored block into a file that then has n bytes."""
    stored = work(gate, block(text="x" * MiB + "\n"), "store", "A")
    filler = "y" * (n - len(block(text="x" * MiB + "\n")))
    assert len(work(gate, stored + filler, "fetch", "A")) == n


def salt(gate, n):
    encrypt(gate, pbkdf="$argon2$m=8,p=1,t=1$" + base64.b64encode(bytes(n)).decode().rstrip("="))


def derivations(gate, n):
    """Encrypts n words with different passwords, which takes n key derivations."""
    gate.env |= {word: f"made up {word}" for word in names(n)}
    sources = [f"--password-env={word}={word}" for word in names(n)]
    assert "secret" not in work(gate, "".join(map(block, names(n))), "encrypt", *names(n), *sources)


def inflated(gate, n):
    """Decompresses n bytes from two blocks, since the limit applies to their total."""
    cipher = AESSIV(hashlib.pbkdf2_hmac("sha256", b"made up", b"salt", 1, 64))
    text = ""
    for size in (n // 2, n - n // 2):
        data = cipher.encrypt(zlib.compress(b"x" * (size - 1) + b"\n"), [b""])
        text += "// <( ENCRYPTED A compress:zlib pbkdf:$pbkdf2-sha256$i=1$c2FsdA )>\n"
        text += f"// <( DATA {base64.b64encode(data).decode()} )>\n// <( END A )>\n"
    assert len(work(gate, text, "decrypt", "A", *PASSWORD)) == n + 2 * len(block(text=""))


def stored(gate, content):
    (cas := gate.folder / "cas").mkdir(exist_ok=True)
    (cas / (name := hashlib.sha3_256(content).hexdigest())).write_bytes(content)
    return f"// <( STORED A {name} )>\n"


def blobs(gate, n):
    assert work(gate, stored(gate, b"x\n") * n, "fetch", "A").count("x\n") == n


def blob_bytes(gate, n):
    halves = [stored(gate, fill * size) for fill, size in [(b"x", n // 2), (b"y", n - n // 2)]]
    work(gate, "".join(halves), "verify")


def keys(gate, n, option, half, *algorithm):
    for name in names(n, "key"):
        if not (gate.folder / f"{name}.pub.pem").exists():
            gate.run("text", "keygen", name, *algorithm)
    return [f"{option}={name}.{half}.pem" for name in names(n, "key")]


def recovery_keys(gate, n):
    encrypt(gate, *keys(gate, n, "--recovery-key", "pub", "--alg", "mlkem"))


def signers(gate, n):
    anchored = work(gate, block(), "anchor", *keys(gate, n, "--key", "priv"))
    work(gate, anchored, "verify-chain", *keys(gate, n, "--trust-root", "pub"))


@each(
    Limit(
        "file before", 512 * MiB, reading(lambda n: "x" * n), "512 MiB", long=True, memory=2 * GiB
    ),
    Limit("file after", 512 * MiB, grown, "512 MiB", long=True, memory=2 * GiB),
    Limit(
        "blocks",
        1_000_000,
        reading(lambda n: block(text="") * n),
        "1000000 blocks",
        long=True,
        memory=GiB,
    ),
    Limit("nesting", 100, reading(deep), "100 deep", far=100_000),
    Limit("directive", MiB, reading(directive), "1048576 bytes", far=8 * MiB),
    Limit(
        "memory",
        512 * 1024,
        lambda g, n: encrypt(g, pbkdf=f"$argon2$m={n},p=1,t=1"),
        "512 MiB",
        far=2**32 - 1,
        long=True,
        memory=GiB,
    ),
    Limit("salt", 256, salt, "256 bytes", far=50_000),
    Limit("derivations", 152, derivations, "more work than the limit", long=True),
    Limit(
        "rounds",
        30_000_000,
        lambda g, n: encrypt(g, pbkdf=f"$pbkdf2-sha256$i={n}"),
        "more work than the limit",
        far=2**32 - 1,
        long=True,
    ),
    Limit("decompressed", 128 * MiB, inflated, "128 MiB", long=True, memory=GiB),
    Limit("blobs", 200_000, blobs, "200000 blobs", long=True),
    Limit("bytes of blobs", 512 * MiB, blob_bytes, "512 MiB", long=True, memory=2 * GiB),
    Limit("words", 1000, lambda g, n: encrypt(g, words=names(n)), "1000 words", far=10_000),
    Limit("recovery keys", 16, recovery_keys, "16 recovery keys"),
    Limit("signers", 16, signers, "16 keys"),
)
def test_protected_text(gate, limit):
    gate.env |= {"PW": "made up", "XDG_CONFIG_HOME": str(gate.folder / "none")}
    limit.check(gate)
