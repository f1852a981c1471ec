"""Tests of RS256 passkeys: enrolling, signing, and verifying what they sign."""

import hashlib
import json
import re

import pytest
from browsing import approve, enrol
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from harness import (
    PAY,
    TWO_PEOPLE,
    Passkey,
    b64,
    cose_rsa,
    eventually,
    http,
    last_receipt,
    page_at,
    protect,
    upstream_accepts,
)
from packages import examples

# Stands in for an authenticator that has no ES256.
ONLY_RS256 = """
const create = navigator.credentials.create.bind(navigator.credentials);
navigator.credentials.create = ({ publicKey }) => {
  const pubKeyCredParams = publicKey.pubKeyCredParams.filter(({ alg }) => alg === -257);
  if (!pubKeyCredParams.length) throw new DOMException("no algorithm", "NotSupportedError");
  return create({ publicKey: { ...publicKey, pubKeyCredParams } });
};
"""


def rsa_key(bits=2048):
    return rsa.generate_private_key(65537, bits)


def spki(key):
    der = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    return b64(key.public_key().public_bytes(*der))


def signed_receipt(gate, *people, params=None):
    """Has `people` approve a payment, runs it, and returns its receipt."""
    request = gate.json(*protect(params), expect=3)
    for person in people:
        person.approve(request["url"])
    gate.run(*protect(params))
    return gate.json("receipt", request["id"])


def verify(gate, document, *options, pins=None, expect=0):
    (gate.folder / "document.json").write_text(json.dumps(document))
    (gate.folder / "pins.json").write_text(json.dumps(pins or gate.json("pins")))
    return gate.run("verify", "document.json", "--pins", "pins.json", *options, expect=expect)


def offer(url, cose):
    """Tries to enrol the public key `cose` at `url`. Returns the status and the page."""
    person = Passkey("anyone")
    person.cose_key = lambda: cose
    challenge = re.search(r'data-challenge="([^"]+)"', page_at(url))[1]
    return http(url, person.create(challenge, url))[:2]


def test_chromium_makes_rs256_only_if_it_must_and_signs_with_it(gate, person):
    gate.serve()
    dana, lee = person(), person()
    dana.add_init_script(ONLY_RS256)
    enrol(dana, gate.json("approver", "invite", "dana")["url"])
    dana.goto((request := gate.json(*protect(), expect=3))["url"])
    approve(dana, "dana")
    eventually(lambda: gate.status(request) == "approved")
    gate.run(*protect())
    verify(gate, last_receipt(gate), "--action", "pay", "--passkey-only", "--", *PAY)

    enrol(lee, gate.json("approver", "invite", "lee")["url"])
    dana.goto(lee.locator("#signoff").get_attribute("href"))
    approve(dana, "dana")
    eventually(lambda: len(gate.lines("approver", "list")) == 2)
    assert [key["algorithm"] for key in gate.lines("approver", "list")] == ["RS256", "ES256"]


@pytest.mark.parametrize("bits", [2048, 3072, 4096])
def test_a_receipt_verifies_only_under_the_key_that_signed_it(gate, bits):
    gate.serve()
    dana = gate.enrol("dana", key=rsa_key(bits))
    receipt, pins = signed_receipt(gate, dana), gate.json("pins")
    (pin,) = pins["approver_keys"].values()
    assert (pin["public_key"], pin["key_class"]) == (spki(dana.key), "A")
    verify(gate, receipt, "--action", "pay", "--passkey-only", "--", *PAY)
    pin["public_key"] = spki(rsa_key())
    assert "does not verify" in verify(gate, receipt, pins=pins, expect=1).stdout
    pin["public_key"] = spki(rsa_key(1024))
    assert "2048 to 4096 bits" in verify(gate, receipt, pins=pins, expect=2).stderr
    gate.audit()


def test_the_gate_takes_only_pkcs1_with_sha256(gate):
    gate.serve()
    dana = gate.enrol("dana", key=rsa_key())
    request, sign = gate.json(*protect(), expect=3), dana.sign
    pss = padding.PSS(padding.MGF1(hashes.SHA256()), 32)
    for wrong in [
        lambda message: dana.key.sign(message, pss, hashes.SHA256()),
        lambda message: dana.key.sign(message, padding.PKCS1v15(), hashes.SHA512()),
        lambda message: b"\0" + sign(message),
        lambda message: sign(message + b"x"),
        lambda _: b"\xff" * 256,
        lambda _: b"\1",
        Passkey("dana").sign,
    ]:
        dana.sign = wrong
        status, page, _ = http(request["url"] + "/approve", dana.answer(request["url"]))
        assert (status, "does not verify" in page) == (409, True), page
    assert gate.status(request) == "pending"


def test_a_mixed_quorum_verifies_alone_and_in_bulk(gate):
    gate.policy(TWO_PEOPLE)
    gate.serve()
    dana = gate.enrol("dana", key=rsa_key())
    receipt = signed_receipt(gate, dana, gate.enrol("lee", dana))
    verify(gate, receipt, "--action", "pay", "--approvals", "2", "--", *PAY)
    (gate.folder / "all.jsonl").write_text((json.dumps(receipt) + "\n") * 100)
    summary = gate.json("verify", "all.jsonl", "--pins", "pins.json")
    assert (summary["passed"], summary["failed"]) == (100, 0)

    listed = gate.run("approver", "list")
    assert ["(RS256)" in line for line in listed.stdout.splitlines()] == [True, False]
    assert "other verifiers may take only ES256" in listed.stderr


def test_upstream_still_accepts_es256_under_pins_that_hold_an_rsa_key(gate, dana):
    gate.enrol("lee", dana, key=rsa_key())
    assert upstream_accepts(gate, signed_receipt(gate, dana))
    assert "RS256" in gate.run("approver", "list").stdout


def test_a_run_under_a_grant_verifies(gate):
    gate.serve()
    dana = gate.enrol("dana", key=rsa_key())
    limits = ["--to", "local", "--scope", "pay", "--uses", "2", "--any-command"]
    dana.approve(gate.json("delegate", *limits, expect=3)["url"])
    gate.run(*protect())
    run = next(each for each in gate.lines("log") if each.get("delegation"))
    said = verify(gate, gate.json("receipt", run["id"]), "--action", "pay", "--", *PAY).stdout
    assert "dana, with a passkey" in said


def test_a_guest_enrols_through_the_api_and_signs(gate, server):
    gate.policy(*examples("docs/signers.md", "toml"))
    shop, ann = server.key("shop", "--guests"), Passkey("guest/ann", key=rsa_key())
    invited = server.call("/api/ep/v1/guests", {"guest": "ann"}, shop)[1]
    challenge = b64(bytes.fromhex(invited["challenge"].removeprefix("sha256:")))
    body = {"registration": ann.create(challenge, server.url)}
    assert server.call(f"/api/ep/v1/enrolments/{invited['token']}", body)[1]["is_rs256"]
    admin = server.key("admin", "--admin")
    assert server.call(f"/api/ep/v1/invitations/{invited['token']}", key=admin)[1]["is_rs256"]

    buy = protect({}, "--context", '{"customer": "ann"}', action="shop.buy")
    ann.approve((request := gate.json(*buy, expect=3))["url"])
    gate.run(*buy)
    pins = gate.json("pins", "--guest", "ann")
    verify(gate, gate.json("receipt", request["id"]), "--guests", pins=pins)


def test_upstreams_routes_offer_es256_first_and_enrol_rs256(gate, server):
    dana, admin = Passkey("dana", key=rsa_key()), server.key("admin", "--admin")
    route = "/api/v1/approvers/webauthn/register-"
    options = server.call(route + "options", {"approver_id": "dana"}, admin)[1]["options"]
    assert [each["alg"] for each in options["pubKeyCredParams"]] == [-7, -257]
    made = dana.create(options["challenge"], server.url)
    response = {
        "attestationObject": made["attestation_object"],
        "clientDataJSON": made["client_data_json"],
    }
    body = {"approver_id": "dana", "attestation": {"id": dana.credential, "response": response}}
    assert server.call(route + "verify", body, admin)[0] == 201
    verify(gate, signed_receipt(gate, dana))


def test_a_key_outside_the_limits_is_refused_and_the_link_still_works(gate):
    gate.serve()
    url, good = gate.json("approver", "invite", "dana")["url"], 2**2047 + 1
    for cose, words in [
        (cose_rsa(2**2046 + 1, 65537), "2048 to 4096 bits, and this has 2047"),
        (cose_rsa(2**1023 + 1, 65537, leading_zeros=128), "and this has 1024"),
        (cose_rsa(2**4096 + 1, 65537), "and this has 4097"),
        (cose_rsa(0, 65537), "and this has 0"),
        (cose_rsa(good + 1, 65537), "modulus must be odd"),
        *[(cose_rsa(good, e), "from 65537 to") for e in (0, 1, 3, 65535, 65538, 2**32 + 1)],
        (cose_rsa(good, 65537).replace(b"\x39\x01\x00", b"\x38\x24", 1), "ES256 or RS256"),
        (cose_rsa(good, 65537).replace(b"\x01\x03", b"\x01\x02", 1), "modulus and exponent"),
    ]:
        status, page = offer(url, cose)
        assert (status, words in page) == (409, True), page
    assert offer(url, cose_rsa(good, 2**32 - 1))[0] == 200


def test_leading_zeros_do_not_make_a_second_key(gate):
    gate.serve()
    numbers = gate.enrol("dana", key=rsa_key()).key.public_key().public_numbers()
    url = gate.json("approver", "invite", "lee")["url"]
    status, page = offer(url, cose_rsa(numbers.n, numbers.e, leading_zeros=1))
    assert (status, "has been enrolled before" in page) == (409, True), page


def test_a_lone_signoff_takes_only_es256(gate, dana):
    lee = gate.enrol("lee", dana, key=rsa_key())
    for person, expect in [(dana, 0), (lee, 1)]:
        (context,) = signed_receipt(gate, person, params={"by": person.name})["contexts"]
        text = json.dumps(context, sort_keys=True, separators=(",", ":"))
        origin = gate.json("pins")["allowed_origins"][0]
        webauthn = person.get(b64(hashlib.sha256(text.encode()).digest()), origin)
        signoff = {"context": context, "webauthn": webauthn}
        said = verify(gate, signoff, "--format", "signoff", expect=expect).stdout
        assert ("takes only ES256" in said) == bool(expect)
