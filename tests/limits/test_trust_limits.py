"""Tests of the size limits on `.ttp` files and attestations."""

from harness import write
from limits import KiB, Limit, MiB, each, ep, ledger, nested, object_of


def ttp(own="1", rate=10):
    return f"""
    trust "t" {{ subject = bot issuer = ci score = 0.9 scope = [pay] x_own = {own} }}
    policy "p" {{ action = pay require_trust = 0.8 on_below = throttle rate = "{rate}/1m" }}
    """


def applying(text_of):
    def attempt(gate, n):
        write(gate, {"trust.ttp": text_of(n)})
        ep(gate, "trust", "apply", "trust.ttp")

    return attempt


def attestation(gate, n):
    def signed(size):
        write(gate, {"claims.json": object_of(size)})
        options = ["--key", "ci.key", "--ref", f"{n:08}", "--claims", "@claims.json", "--print"]
        return ep(gate, "trust", "attest", "bot", *options).strip()

    text = signed(n - (len(signed(100)) - 100))
    assert len(text) == n
    ep(gate, "trust", "submit", "-", input=text)


@each(
    Limit("bytes", MiB, applying(lambda n: ttp().ljust(n, "#")), "1048576 bytes", far=16 * MiB),
    # The enclosing block counts as the first level.
    Limit("nesting", 8, applying(lambda n: ttp(own=nested(n - 1, "1"))), "8 deep", far=100_000),
    Limit("rate", 10_000, applying(lambda n: ttp(rate=n)), "1 to 10000", far=10**30),
    Limit("attestation", 16 * KiB, attestation, "16384 bytes", far=MiB),
)
def test_trust(gate, limit):
    gate.policy(gate.run("trust", "keygen", "ci", "--output", "ci.key").stdout)
    limit.check(gate, lambda: ledger(gate))
