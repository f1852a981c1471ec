"""Canonical JSON, hashes, and test keys that are derived deterministically from their names."""

import base64
import hashlib
import itertools
import json
from dataclasses import dataclass
from functools import cache
from typing import Any

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed448, ed25519, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

Json = dict[str, Any]
PrivateKey = (
    ed25519.Ed25519PrivateKey
    | ed448.Ed448PrivateKey
    | ec.EllipticCurvePrivateKey
    | rsa.RSAPrivateKey
)

SEED = b"ep conformance vectors"
CURVES = {
    "p256": ec.SECP256R1(),
    "p384": ec.SECP384R1(),
    "p521": ec.SECP521R1(),
    "k256": ec.SECP256K1(),
}
HASHES = {
    "sha1": hashes.SHA1(),
    "sha256": hashes.SHA256(),
    "sha384": hashes.SHA384(),
    "sha512": hashes.SHA512(),
}


def canonical(value: Any) -> bytes:
    def in_order(item: Any) -> Any:
        if isinstance(item, dict):
            names = sorted(item, key=lambda name: name.encode("utf-16-be"))
            return {name: in_order(item[name]) for name in names}
        return [in_order(each) for each in item] if isinstance(item, list) else item

    return json.dumps(in_order(value), separators=(",", ":"), ensure_ascii=False).encode()


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def bare(value: Any) -> str:
    """Returns the SHA-256 of the canonical JSON in hex, without a `sha256:` prefix."""
    return sha256(canonical(value)).hex()


def digest(value: Any) -> str:
    return "sha256:" + bare(value)


def leaf(value: Any) -> str:
    return sha256(b"\x00" + canonical(value)).hex()


def branch(left: str, right: str) -> str:
    return sha256(b"\x01" + (left + right).encode()).hex()


def b64u(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def without(members: Json, *names: str) -> Json:
    return {name: value for name, value in members.items() if name not in names}


def changed(value: Any, path: str, new: Any) -> Any:
    """Returns a copy of `value` with `new` at the dotted `path`."""
    step, _, rest = path.partition(".")
    copy = value.copy()
    place = int(step) if isinstance(value, list) else step
    copy[place] = changed(value[place], rest, new) if rest else new
    return copy


@dataclass(frozen=True)
class Key:
    name: str
    kind: str = "ed25519"

    @property
    def spki(self) -> bytes:
        return (
            _private(self)
            .public_key()
            .public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        )

    @property
    def text(self) -> str:
        return b64u(self.spki)

    @property
    def compressed(self) -> str:
        """The same P-256 public key, encoded with a compressed point."""
        algorithm = self.spki[2:23]
        x = self.spki[27:59]
        y = self.spki[59:]
        return b64u(b"\x30\x39" + algorithm + b"\x03\x22\x00" + bytes([2 + y[-1] % 2]) + x)

    def id(self, role: str) -> str:
        return f"ep:{role}:sha256:{sha256(self.spki).hex()}"

    def pin(self) -> Json:
        return {self.name: {"public_key": self.text}}

    def sign_bytes(self, message: bytes, function: str = "sha256") -> bytes:
        key = _private(self)
        if isinstance(key, rsa.RSAPrivateKey):
            return key.sign(message, padding.PKCS1v15(), HASHES[function])
        if isinstance(key, ec.EllipticCurvePrivateKey):
            return key.sign(message, ec.ECDSA(HASHES[function], deterministic_signing=True))
        return key.sign(message)

    def sign(self, message: bytes) -> str:
        return b64u(self.sign_bytes(message))


@cache
def _private(key: Key) -> PrivateKey:
    def material(length: int, part: str = "") -> bytes:
        return hashlib.shake_256(SEED + f"/{key.kind}/{key.name}/{part}".encode()).digest(length)

    if key.kind == "ed25519":
        return ed25519.Ed25519PrivateKey.from_private_bytes(material(32))
    if key.kind == "ed448":
        return ed448.Ed448PrivateKey.from_private_bytes(material(57))
    if key.kind in CURVES:
        return ec.derive_private_key(int.from_bytes(material(31)), CURVES[key.kind])
    length = int(key.kind.removeprefix("rsa")) // 16
    e = 65537
    p, q = (_prime_from(b"\xf0" + material(length - 1, part), e) for part in "pq")
    d = pow(e, -1, (p - 1) * (q - 1))
    public = rsa.RSAPublicNumbers(e, p * q)
    return rsa.RSAPrivateNumbers(
        p, q, d, d % (p - 1), d % (q - 1), pow(q, -1, p), public
    ).private_key()


def _prime_from(start: bytes, e: int) -> int:
    """Returns the first RSA prime from `start` upwards.

    Fermat's test is enough, because `cryptography` validates the finished key.
    """
    odd = itertools.count(int.from_bytes(start) | 1, 2)
    return next(
        n
        for n in odd
        if n % e != 1 and all(n % f for f in range(3, 999, 2)) and pow(2, n - 1, n) == 1
    )
