"""Runs `ep serve` on a host name, behind nginx as its TLS proxy. Both listen only on loopback."""

import base64
import datetime
import hashlib
import socket

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)
from harness import eventually, program
from servers import Server, free_port

HOST = "gate.test"
KEY = ec.generate_private_key(ec.SECP256R1())
KEY_INFO = KEY.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
KEY_HASH = base64.b64encode(hashlib.sha256(KEY_INFO).digest()).decode()
# With these, Chromium finds the host on loopback, and trusts this run's key.
CHROMIUM_OPTIONS = [
    f"--host-resolver-rules=MAP {HOST} 127.0.0.1",
    f"--ignore-certificate-errors-spki-list={KEY_HASH}",
]

NGINX = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {{
        listen 127.0.0.1:{port} ssl http2;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        client_max_body_size 4m;
        location / {{
            proxy_pass http://127.0.0.1:{upstream};
            proxy_set_header Host $http_host;
            proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
        }}
    }}
}}
"""


@pytest.fixture
def tls_server(gate):
    """Like `server`, but its pages are at `public_url`, which any `person` can open."""
    nginx, port = program("nginx", "/usr/sbin/nginx"), free_port()
    server = Server(gate, "--public-url", public_url := f"https://{HOST}:{port}")
    server.public_url = public_url
    (folder := gate.folder / "nginx").mkdir()
    (folder / "certificate.pem").write_bytes(certificate())
    private = KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "key.pem").write_bytes(private)
    (folder / "nginx.conf").write_text(NGINX.format(port=port, upstream=server.port))
    proxy = gate.start("-p", folder, "-c", "nginx.conf", "-e", "errors.log", executable=nginx)

    def is_listening():
        assert proxy.poll() is None, proxy.stderr.read()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(is_listening)
    return server


def certificate(host=HOST):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    serial = x509.random_serial_number()
    draft = x509.CertificateBuilder(name, name, KEY.public_key(), serial, now - day, now + day)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    return draft.sign(KEY, hashes.SHA256()).public_bytes(Encoding.PEM)
