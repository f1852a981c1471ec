"""Tests of the size limits on evidence. Samples are authentic both at and past each limit."""

import hashlib

from generator import approvals as a
from generator import statements as s
from generator import tokens
from generator.primitives import Key, b64u, branch, canonical, digest, leaf
from generator.reports.cases import COSIGNED, HEAD, PINS
from harness import write
from limits import KiB, Limit, MiB, compact, each, ep, names, nested, object_of

ALLOWED = a.receipt(a.allowance())
POLICY = {"types": {"policy": "receipt"}, "about": a.ACTION}


def verify(gate, evidence, expect=None, pins=PINS):
    write(gate, {"pins.json": pins, "expect.json": expect or {}})
    if not isinstance(evidence, bytes):
        evidence = (evidence if isinstance(evidence, str) else compact(evidence)).encode()
    (gate.folder / "evidence").write_bytes(evidence)
    ep(gate, "verify", "evidence", "--pins", "pins.json", "--expect", "expect.json", "--at", a.NOW)


def measure(value):
    """Returns the number of JSON values in `value`, and the bytes in its strings and names."""
    if not isinstance(value, dict | list):
        return 1, len(value.encode()) if isinstance(value, str) else 0
    parts = [measure(each) for each in (value.values() if isinstance(value, dict) else value)]
    own = len("".join(value)) if isinstance(value, dict) else 0
    return 1 + sum(part[0] for part in parts), own + sum(part[1] for part in parts)


def with_values(n, document):
    return document | {"pad": [0] * (n - measure(document | {"pad": []})[0])}


def with_text(n, document):
    return document | {"pad": "x" * (n - measure(document | {"pad": ""})[1])}


def padded(name, document, expect, values, text):
    return [
        Limit(
            f"{name}'s values",
            values,
            lambda g, n: verify(g, with_values(n, document), expect),
            f"{values} values",
        ),
        Limit(
            f"{name}'s text",
            text,
            lambda g, n: verify(g, with_text(n, document), expect),
            f"{text} bytes",
        ),
    ]


def depth(gate, n):
    verify(gate, compact(ALLOWED)[:-1] + f',"pad":{nested(n - 1)}}}')


def line(gate, n):
    verify(gate, f"{compact(ALLOWED)}\n{compact(object_of(n, **ALLOWED))}\n")


def jws(gate, header=100, payload=100):
    fields = compact({"alg": "EdDSA", "typ": "application/ep-receipt+jws"}).ljust(header)
    signed = f"{b64u(fields.encode())}.{b64u(canonical(object_of(payload)))}"
    verify(gate, f"{signed}.{a.ISSUER.sign(signed.encode())}")


def token(gate, n):
    def of(size):
        filler = tokens.element(0x31, tokens.element(0x04, bytes(size)))
        attribute = tokens.sequence(tokens.oid("1.2.3.4"), filler)
        return tokens.token(attributes=lambda usual: [*usual, attribute])

    verify(gate, of(2 * n - len(of(n))), {"digest": s.ARTIFACT})


def path(gate, n):
    root = leaf(a.allowance())
    for _ in range(n):
        root = branch(a.SIBLING, root)
    anchor = a.anchor(a.allowance())
    verify(
        gate,
        ALLOWED
        | {"anchor": anchor | {"merkle_proof": anchor["merkle_proof"] * n, "merkle_root": root}},
    )


def people(n):
    return [Key(name, "p256") for name in names(n, "person")]


def signoffs(gate, n):
    contexts = [a.context(key.name) for key in people(n)]
    signed = {"contexts": contexts, "signoffs": list(map(a.approval, contexts, people(n)))}
    keys = {key.name: a.approver_pin(key, "A") for key in people(n)}
    verify(gate, a.logged(a.content() | signed), pins=PINS | {"approver_keys": keys})


def quorum_of(n):
    roster = [{"role": "reviewer", "approver": key.name} for key in people(n)]
    policy = a.TWO_OF_TWO | {"required": n, "approvers": roster}
    return a.quorum(policy) | {"members": [a.seat(key.name, key) for key in people(n)]}


def quorum(gate, n):
    document, keys = quorum_of(n), {key.name: a.approver_pin(key, "A") for key in people(n)}
    verify(gate, document, {"quorum_policy": document["policy"]}, PINS | {"approver_keys": keys})


def chains_quorum(gate, n):
    document, active = quorum_of(n), {"status": "active", "roles": ["reviewer"]}
    approvers = {key.text: a.approver_pin(key, "A") | active for key in people(n)}
    profile = {"approvers": approvers, "policy": document["policy"], "freshness": a.FRESHNESS}
    rule = {"requirement": "ep-quorum", "ep-quorum": a.QUORUM_PROFILE | profile}
    verify(gate, a.chain({"ep-quorum": document}), {"chain": rule})


def links(gate, n):
    holders = ["first", *names(n - 1), "agent"]
    keys = {name: {"public_key": Key(name).text} for name in holders}
    verify(
        gate,
        s.provenance(list(map(s.link, holders, holders[1:]))),
        pins=PINS | {"delegation_keys": keys},
    )


def scope(gate, n):
    verify(gate, s.provenance([s.link(scope=["payment.send"] * n)]))


CHAIN, GRAPH = a.chain({"policy": ALLOWED}), a.graph({"policy": ALLOWED})
AS_CHAIN = POLICY | {"chain": {"requirement": "policy"}}
AS_GRAPH = POLICY | {"graph_policy": {"requirement": "policy"}}


def components(gate, n):
    verify(gate, CHAIN | {"components": CHAIN["components"] * n}, AS_CHAIN)


def nodes(gate, n):
    receipts = [a.receipt(a.allowance() | {"receipt_id": name}) for name in names(n)]
    listed = [{"id": digest(each), "type": "policy", "artifact": each} for each in receipts]
    verify(gate, GRAPH | {"nodes": listed}, AS_GRAPH)


def edges(gate, n):
    citing = a.receipt(a.allowance() | {"receipt_id": "receipt-2", "cites": digest(ALLOWED)})
    listed = GRAPH["nodes"] + a.graph({"policy": citing})["nodes"]
    edge = {"from": digest(citing), "rel": "permits", "to": digest(ALLOWED)}
    verify(gate, GRAPH | {"nodes": listed, "edges": [edge] * n}, AS_GRAPH)


def requiring(rule_of):
    return lambda gate, n: verify(gate, CHAIN, POLICY | {"chain": {"requirement": rule_of(n)}})


def effects(gate, predicted=1, observed=1):
    predictions = [s.AT_MOST_FORTY | {"target": name} for name in names(predicted)]
    promised = {"predicted_effects": predictions, "predicted_effects_digest": digest(predictions)}
    receipt = a.logged(a.content(a.ACTION | promised))
    seen = [s.PAID | {"target": name} for name in names(max(predicted, observed))]
    verify(gate, s.outcome(receipt, seen), {"about": receipt})


def cosignatures(gate, n):
    verify(gate, {"checkpoint": HEAD, "cosignatures": (COSIGNED * n)[:n]}, {"witnesses": 2})


def stamps(gate, n):
    chain = [s.time_attestation()]
    for second in range(1, n):
        hashed = "sha256:" + hashlib.sha256(canonical(chain[-1])).hexdigest()
        chain.append(
            s.time_attestation(hashed, f"2026-03-02T09:{second // 60:02}:{second % 60:02}.000Z")
        )
    listed = [{"time_attestation": stamp} for stamp in chain]
    verify(gate, s.record() | {"archive_timestamps": listed}, {"digest": s.ARTIFACT})


@each(
    Limit(
        "document",
        32 * MiB,
        lambda g, n: verify(g, compact(ALLOWED).ljust(n)),
        "33554432 bytes",
        long=True,
    ),
    Limit("line", 32 * MiB, line, "33554432 bytes", long=True),
    Limit(
        "values",
        2_000_000,
        lambda g, n: verify(g, with_values(n, ALLOWED)),
        "2000000 values",
        long=True,
    ),
    Limit("nesting", 64, depth, "64 deep", far=1_000_000),
    Limit("JWS header", 4096, lambda g, n: jws(g, header=n), "4096 bytes", far=MiB),
    Limit("JWS payload", 8 * MiB, lambda g, n: jws(g, payload=n), "8 MiB", long=True),
    Limit("time-stamp token", MiB, token, "1 MiB"),
    Limit("Merkle path", 20, path, "20 steps", far=10_000),
    Limit("trust receipt", 256, signoffs, "1 to 256"),
    Limit("quorum", 256, quorum, "1 to 256"),
    Limit("chain's quorum", 32, chains_quorum, "32 members"),
    Limit("links", 256, links, "256 links"),
    Limit("scope", 256, scope, "up to 256", far=50_000),
    *padded("provenance", s.provenance([s.link()]), None, 100_000, 4 * MiB),
    *padded("chain", CHAIN, AS_CHAIN, 50_000, MiB),
    *padded("graph", GRAPH, AS_GRAPH, 50_000, MiB),
    Limit("components", 64, components, "1 to 64", far=1000),
    Limit("nodes", 256, nodes, "1 to 256"),
    Limit("edges", 1024, edges, "up to 1024", far=5000),
    Limit("requirement's bytes", 4 * KiB, requiring("policy".ljust), "4096 bytes", far=MiB),
    # A valid requirement has an odd number of tokens: 128 terms make 255.
    Limit(
        "requirement's terms", 128, requiring(lambda n: " OR ".join(["policy"] * n)), "256 tokens"
    ),
    Limit(
        "requirement's groups",
        32,
        requiring(lambda n: nested(n, "policy", "()")),
        "32 nested",
        far=2000,
    ),
    Limit("predicted effects", 64, lambda g, n: effects(g, predicted=n), "64-entry limit"),
    Limit(
        "observed effects", 256, lambda g, n: effects(g, observed=n), "256-entry limit", far=10_000
    ),
    Limit("cosignatures", 1024, cosignatures, "1024 cosignatures", far=10_000),
    Limit("stamps", 1024, stamps, "1 to 1024"),
)
def test_evidence(gate, limit):
    limit.check(gate)


def test_a_jws_past_12_mib_is_not_decoded(gate):
    """Only the refusal is tested: the limits on its parts keep a valid JWS below this length."""
    write(gate, {"pins.json": PINS, "long.jws": "e30.e30.".ljust(12 * MiB + 1, "A")})
    assert "12 MiB" in gate.run("verify", "long.jws", "--pins", "pins.json", expect=1).stdout
