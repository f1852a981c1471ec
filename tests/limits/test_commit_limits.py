"""Tests of the size limits on commits and handshakes."""

from generator.primitives import Key, canonical
from limits import KiB, Limit, MiB, Quota, each, ledger, names, object_of

ISSUERS = [Key(name) for name in names(9, "issuer")]
POLICY = "[handshakes.known]\ninitiator = { claims = ['known'] }\n" + "".join(
    f"[issuers.{key.name}]\npublic_key = '{key.text}'\nassurance = 'high'\n" for key in ISSUERS
)


def committing(member):
    def attempt(api, n):
        asked = {"action_type": "transact", "entity_id": "bot", member: object_of(n)}
        issued = api.send("/api/commit/issue", asked)
        assert (issued["decision"], issued["commit"][member]["pad"]) == (
            "allow",
            asked[member]["pad"],
        )

    return attempt


@each(
    Limit("scope", 256 * KiB, committing("scope"), "262144 bytes", far=3 * MiB),
    Limit("context", 256 * KiB, committing("context"), "262144 bytes", far=3 * MiB),
)
def test_a_commit(api, limit):
    limit.check(api, lambda: ledger(api.gate))


def handshake(api, **more):
    """Opens a handshake. Without `more`, every call returns the same one."""
    parties = [
        {"role": "initiator", "entity_ref": "bot"},
        {"role": "responder", "entity_ref": "shop"},
    ]
    asked = {"mode": "basic", "policy_id": "known", "parties": parties, "action_type": "pay"}
    return api.send("/api/handshake", asked | (more or {"idempotency_key": "the-same-each-time"}))


def present(api, claims, issuer=ISSUERS[0]):
    opened = handshake(api)
    said = {"claims": claims, "party_role": "initiator"}
    signed = said | {"binding_hash": opened["binding"]["binding_hash"], "entity_ref": "bot"}
    proof = {"signature": issuer.sign(b"ep-presentation-v1\0" + canonical(signed))}
    body = said | {
        "presentation_type": "attestation",
        "issuer_ref": issuer.name,
        "issuer_proof": proof,
    }
    assert api.send(f"/api/handshake/{opened['handshake_id']}/present", body)["verified"]


def reference(member):
    return Limit(
        member, 512, lambda api, n: handshake(api, **{member: "r" * n}), "512 bytes", far=MiB
    )


@each(
    Limit("claims", 16 * KiB, lambda api, n: present(api, object_of(n)), "16384 bytes", far=MiB),
    Quota("presentations", 8, lambda api, n: present(api, {}, ISSUERS[n - 1]), "at most 8"),
    *map(reference, ["resource_ref", "intent_ref", "interaction_id"]),
)
def test_a_handshake(api, limit):
    api.gate.policy(POLICY)
    limit.check(api, lambda: ledger(api.gate))
