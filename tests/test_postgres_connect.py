"""Tests of how ep connects to PostgreSQL. Most give the same URL to `psql`, and compare."""

import secrets
import shutil
import socket
import subprocess
import threading
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from harness import PATIENCE, eventually, program
from servers import Postgres, Server, another_home, free_port

PASSWORD = "hunter2"
P256 = ["-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256"]
RSA = ["-algorithm", "RSA"]
AUTHORITY = "basicConstraints=critical,CA:TRUE"
NOT_AUTHORITY = "basicConstraints=CA:FALSE"
NAMED = "subjectAltName=DNS:db.test"
CONSTRAINED = "nameConstraints=permitted;DNS:other.test"
UNTRUSTED, WRONG_HOST = "not from a trusted root", "for another host"


def openssl(*args):
    subprocess.run([program("openssl"), *map(str, args)], check=True, capture_output=True)


class Certificate:
    """A certificate and its key, made by `openssl`. With no extensions it is of version 1."""

    def __init__(self, folder, name, *extensions, issuer=None, algorithm=P256):
        stem = folder / secrets.token_hex(4)
        self.file, self.key = stem.with_suffix(".crt"), stem.with_suffix(".key")
        self.folder, self.issuer = folder, issuer
        request, settings = stem.with_suffix(".csr"), stem.with_suffix(".ext")
        openssl("genpkey", *algorithm, "-out", self.key)
        openssl("req", "-new", "-key", self.key, "-subj", f"/CN={name}", "-out", request)
        options = ["-CA", issuer.file, "-CAkey", issuer.key] if issuer else ["-signkey", self.key]
        if extensions:
            settings.write_text("\n".join(extensions))
            options += ["-extfile", settings]
        openssl("x509", "-req", "-in", request, *options, "-out", self.file)

    def issue(self, name, *extensions, **options):
        return Certificate(self.folder, name, *extensions, issuer=self, **options)

    def chain(self):
        """The PEM of this certificate and of the intermediates above it."""
        above = self.issuer.chain() if self.issuer and self.issuer.issuer else ""
        return self.file.read_text() + above

    def parsed(self):
        return x509.load_pem_x509_certificate(self.file.read_bytes())

    def expired(self):
        """Signs it again, with dates in the past."""
        old = self.parsed()
        dates = [datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2021)]
        fields = [old.issuer, old.subject, old.public_key(), old.serial_number, *dates]
        key = serialization.load_pem_private_key((self.issuer or self).key.read_bytes(), None)
        new = x509.CertificateBuilder(*fields, list(old.extensions)).sign(key, hashes.SHA256())
        self.file.write_bytes(new.public_bytes(serialization.Encoding.PEM))
        return self


class TlsPostgres(Postgres):
    """A server whose certificate can be changed. Its role `holder` logs in by certificate, and
    `scram` by password."""

    def __init__(self):
        super().__init__()
        self.start("fsync=off")
        self.root = Certificate(self.folder, "root", AUTHORITY)
        self.sql("CREATE ROLE holder LOGIN SUPERUSER")
        self.sql(f"CREATE ROLE scram LOGIN SUPERUSER PASSWORD '{PASSWORD}/+'")
        self.present(self.root.issue("db.test", NAMED))
        rules = self.folder / "data/pg_hba.conf"
        ours = "hostssl all holder all cert\nhost all scram all scram-sha-256\n"
        rules.write_text(ours + rules.read_text())

    def present(self, certificate, newest="TLSv1.3"):
        """Makes the server present `certificate` from now on."""
        both = self.folder / f"{secrets.token_hex(4)}.pem"
        both.write_text(certificate.chain() + certificate.key.read_text())
        both.chmod(0o600)
        shutil.chown(both, self.folder.owner())
        (self.folder / "data/postgresql.auto.conf").write_text(
            f"ssl = on\nssl_cert_file = '{both}'\nssl_key_file = '{both}'\n"
            f"ssl_ca_file = '{self.root.file}'\nssl_max_protocol_version = '{newest}'\n"
        )
        self.sql("SELECT pg_reload_conf()")
        eventually(lambda: self.sql("SHOW ssl_cert_file") == str(both))

    def at(self, query, host="db.test", user="ep"):
        """A URL that calls the server `host`, without looking that name up."""
        return (
            f"postgres://{user}@/postgres?host={host}&hostaddr=127.0.0.1&port={self.port}&{query}"
        )


@pytest.fixture(scope="module")
def secure():
    server = TlsPostgres()
    yield server
    server.close()


@pytest.fixture
def silent():
    """Starts listeners that accept, send `greeting`, and say no more. Gives each one's address, and
    the list of its connections."""
    listeners = []

    def listen(greeting=b""):
        listener, accepted = socket.create_server(("127.0.0.1", 0)), []

        def serve():
            while True:
                try:
                    accepted.append(listener.accept()[0])
                    accepted[-1].recv(1024)
                    accepted[-1].sendall(greeting)
                except OSError:
                    return

        threading.Thread(target=serve, daemon=True).start()
        listeners.append((listener, accepted))
        return f"127.0.0.1:{listener.getsockname()[1]}", accepted

    yield listen
    for listener, accepted in listeners:
        listener.shutdown(socket.SHUT_RDWR)
        for each in [listener, *accepted]:
            each.close()


def refusal(gate, url):
    """Why ep cannot use `url`, or None if it can."""
    home = another_home(gate, secrets.token_hex(4))
    done = home.run("log", env=home.env | {"EP_DATABASE": url}, expect=None)
    assert done.returncode in (0, 1, 2) and PASSWORD not in done.stdout + done.stderr, done
    return done.stderr if done.returncode else None


def psql_connects(gate, url):
    env = {name: value for name, value in gate.env.items() if not name.startswith("PG")}
    line = [program("psql"), url, "-Xwc", "SELECT"]
    env["HOME"] = str(gate.folder)
    return subprocess.run(line, env=env, capture_output=True, timeout=PATIENCE).returncode == 0


def both_connect(gate, url):
    assert (refusal(gate, url), psql_connects(gate, url)) == (None, True)


def both_refuse(gate, url, cause):
    assert cause in (refusal(gate, url) or "ep connected")
    assert not psql_connects(gate, url)


def only_ep_refuses(gate, url, cause):
    assert cause in (refusal(gate, url) or "ep connected")
    assert psql_connects(gate, url)


def test_hosts_are_listed_in_each_of_libpqs_ways(gate, postgres):
    name, port, closed = postgres.new_database().rsplit("/")[-1], postgres.port, free_port()
    for url in [
        f"postgres://ep@127.0.0.1:{closed},localhost:{port}/{name}",
        f"postgresql://ep@[::1]:{closed},127.0.0.1:{port}/{name}",
        f"postgres:///{name}?user=ep&host=127.0.0.1,localhost&port={closed},{port}",
        f"postgres://ep@/{name}?hostaddr=127.0.0.1&port={port}",
        f"postgres://ep@:{closed},localhost:{port}/{name}?hostaddr=127.0.0.1,127.0.0.1",
        f"postgres://ep@/?host={gate.folder},127.0.0.1&port={port}&dbname={name}",
        f"postgres://ep@127.0.0.1:{closed}/{name}?port={port}",
        f"postgres://ep@{str(postgres.folder).replace('/', '%2F')}:{port}/{name}?sslmode=require",
    ]:
        both_connect(gate, url)


def test_a_host_that_falls_silent_at_any_step_is_passed_over(gate, secure, silent):
    secure.present(secure.root.issue("db", "subjectAltName=IP:127.0.0.1"))
    logged_in = b"R\0\0\0\x08\0\0\0\0" + b"Z\0\0\0\x05I"
    for greeting, query in [
        (b"", "sslmode=disable"),
        (b"S", f"sslmode=verify-full&sslrootcert={secure.root.file}"),
        (logged_in, "sslmode=disable"),
    ]:
        first, accepted = silent(greeting)
        url = f"postgres://ep@{first},127.0.0.1:{secure.port}/postgres?connect_timeout=2&{query}"
        assert (refusal(gate, url), len(accepted)) == (None, 1)


def test_the_host_that_worked_is_tried_first(gate, postgres, silent):
    first, accepted = silent()
    url = postgres.new_database().replace("@", f"@{first},")
    name = secrets.token_hex(4)
    server = Server(gate, "--database", f"{url}?connect_timeout=2&application_name={name}")
    ours = f"FROM pg_stat_activity WHERE application_name = '{name}'"
    assert postgres.sql(f"SELECT bool_or(pg_terminate_backend(pid, 60000)) {ours}") == "t"
    eventually(lambda: server.call("/api/health")[0] == 200)
    assert len(accepted) == 1


def test_read_only_hosts_are_skipped_and_each_cause_is_named(gate, secure, own_postgres, silent):
    own_postgres.start()
    own_postgres.crash()
    (own_postgres.folder / "data/standby.signal").touch()
    own_postgres.start()
    standby, primary = (f"127.0.0.1:{each.port}" for each in (own_postgres, secure))
    for query in ("", "?target_session_attrs=any", "?target_session_attrs=read-write"):
        both_connect(gate, f"postgres://ep@{standby},{primary}/postgres{query}")
    (mute, _), closed = silent(), f"127.0.0.1:{free_port()}"
    hosts = ",".join([standby, primary, mute, closed])
    read_only = "options=-c%20default_transaction_read_only%3Don"
    causes = refusal(
        gate, f"postgres://ep:{PASSWORD}@{hosts}/postgres?connect_timeout=2&{read_only}"
    )
    assert f"{standby}: it is a standby" in causes
    assert f"{primary}: it is read-only" in causes
    assert f"{mute}: no answer within connect_timeout (2 s)" in causes
    assert f"{closed}: Connection refused" in causes


def test_verify_ca_checks_the_chain_and_not_the_name(gate, secure):
    secure.present(secure.root.issue("project:instance", NOT_AUTHORITY))
    root = f"sslrootcert={secure.root.file}"
    both_connect(gate, secure.at(f"sslmode=verify-ca&{root}"))
    both_connect(gate, secure.at(f"sslmode=verify-full&{root}", host="project:instance"))
    both_refuse(gate, secure.at(f"sslmode=verify-full&{root}"), WRONG_HOST)
    impostor = Certificate(gate.folder, "root", AUTHORITY)
    both_refuse(gate, secure.at(f"sslmode=verify-ca&sslrootcert={impostor.file}"), UNTRUSTED)
    for roots in ("", "&sslrootcert=system"):
        both_refuse(gate, secure.at(f"sslmode=verify-ca{roots}"), "needs sslrootcert=FILE")


def test_weaker_modes_still_check_a_remote_hosts_chain_and_name(gate, secure, postgres):
    secure.present(secure.root.issue("db.test", NAMED))
    for mode in ("", "sslmode=prefer&", "sslmode=require&"):
        only_ep_refuses(gate, secure.at(f"{mode}sslsni=1"), UNTRUSTED)
        url = secure.at(f"{mode}sslrootcert={secure.root.file}", host="other.test")
        only_ep_refuses(gate, url, WRONG_HOST)
    plain = f"postgres://ep@db.test:{postgres.port}/postgres?hostaddr=127.0.0.1"
    only_ep_refuses(gate, plain, "does not support TLS")


@pytest.mark.parametrize(
    ("common_name", "alternatives", "good", "bad"),
    [
        ("DB.test", None, ["db.test"], ["b.test", "127.0.0.1"]),
        ("*.db.test", None, ["a.db.test"], ["db.test", "a.b.db.test"]),
        ("db.test", "DNS:other.test", ["other.test"], ["db.test"]),
        ("db.test", "IP:127.0.0.1", ["db.test", "127.0.0.1"], ["127.0.0.2"]),
        ("127.0.0.1", "DNS:127.0.0.2", ["127.0.0.1", "127.0.0.2"], ["db.test"]),
        ("127.0.0.1", "IP:127.0.0.2", ["127.0.0.2"], ["127.0.0.1"]),
    ],
)
def test_names_match_as_in_libpq(gate, secure, common_name, alternatives, good, bad):
    extension = f"subjectAltName={alternatives}" if alternatives else NOT_AUTHORITY
    secure.present(secure.root.issue(common_name, extension))
    query = f"sslmode=verify-full&sslrootcert={secure.root.file}"
    for host in good:
        both_connect(gate, secure.at(query, host))
    for host in bad:
        both_refuse(gate, secure.at(query, host), WRONG_HOST)


@pytest.mark.parametrize("kind", ["req -x509", "snakeoil", "version 1"])
def test_a_self_signed_certificate_is_its_own_root(gate, secure, kind):
    def make():
        extensions = [NOT_AUTHORITY, NAMED] if kind == "snakeoil" else []
        made = Certificate(gate.folder, "db.test", *extensions)
        if kind == "req -x509":
            openssl("req", "-x509", "-key", made.key, "-subj", "/CN=db.test", "-out", made.file)
        return made

    own, other = make(), make()
    secure.present(own)
    query = f"sslmode=verify-full&sslrootcert={own.file}"
    both_connect(gate, secure.at(query))
    both_refuse(gate, secure.at(query, host="other.test"), WRONG_HOST)
    both_refuse(gate, secure.at(f"sslmode=verify-ca&sslrootcert={other.file}"), "sslrootcert=FILE")
    secure.present(own.expired())
    both_refuse(gate, secure.at(query), "has expired")


@pytest.mark.parametrize("protocol", ["TLSv1.2", "TLSv1.3"])
def test_a_certificate_of_version_1_is_accepted(gate, secure, protocol):
    query = f"sslmode=verify-full&sslrootcert={secure.root.file}"
    intermediate = secure.root.issue("intermediate", AUTHORITY, algorithm=RSA)
    for leaf in (secure.root.issue("db.test"), intermediate.issue("db.test", algorithm=RSA)):
        secure.present(leaf, protocol)
        both_connect(gate, secure.at(query))


@pytest.mark.parametrize("extensions", [[], [NOT_AUTHORITY]], ids=["version 1", "version 3"])
def test_a_faulty_chain_is_refused(gate, secure, extensions):
    root = secure.root
    expired_root = Certificate(gate.folder, "old", AUTHORITY).expired()
    mere_server = Certificate(gate.folder, "server", NOT_AUTHORITY)
    constrained_root = Certificate(gate.folder, "narrow", AUTHORITY, CONSTRAINED)
    for issuer, trusted in [
        (Certificate(gate.folder, "root", AUTHORITY), root),
        (root.issue("server", NOT_AUTHORITY), root),
        (root.issue("version 1"), root),
        (root.issue("expired", AUTHORITY).expired(), root),
        (root.issue("last", f"{AUTHORITY},pathlen:0").issue("too deep", AUTHORITY), root),
        (root.issue("for clients", AUTHORITY, "extendedKeyUsage=clientAuth"), root),
        (root.issue("unknown", AUTHORITY, "1.2.3.4=critical,ASN1:NULL"), root),
        (root.issue("narrow", AUTHORITY, CONSTRAINED), root),
        (constrained_root, constrained_root),
        (expired_root, expired_root),
        (mere_server, mere_server),
    ]:
        secure.present(issuer.issue("db.test", *extensions))
        url = secure.at(f"sslmode=verify-full&sslrootcert={trusted.file}")
        both_refuse(gate, url, "certificate")


def test_an_expired_certificate_is_refused_in_every_mode(gate, secure):
    secure.present(secure.root.issue("db.test", NAMED).expired())
    for mode in ("verify-ca", "verify-full"):
        url = secure.at(f"sslmode={mode}&sslrootcert={secure.root.file}")
        both_refuse(gate, url, "its certificate has expired")


def test_a_client_certificate_logs_in(gate, secure):
    secure.present(secure.root.issue("db.test", NAMED))
    query = f"sslmode=verify-full&sslrootcert={secure.root.file}"

    def url(certificate, key):
        return secure.at(f"{query}&sslcert={certificate}&sslkey={key}", user="holder")

    def converted(certificate, *options):
        key = gate.folder / secrets.token_hex(4)
        openssl("pkey", "-in", certificate.key, *options, "-out", key)
        return url(certificate.file, key)

    ec, rsa = secure.root.issue("holder", NOT_AUTHORITY), secure.root.issue("holder", algorithm=RSA)
    for holder in (ec, rsa):
        for options in ([], ["-traditional"], ["-outform", "DER"]):
            both_connect(gate, converted(holder, *options))
    for options in ([], ["-traditional"]):
        encrypted = converted(rsa, *options, "-aes256", "-passout", "pass:secret")
        assert "it is encrypted" in refusal(gate, encrypted)
    missing, stranger = gate.folder / "missing", Certificate(gate.folder, "holder", NOT_AUTHORITY)
    both_refuse(gate, secure.at(query, user="holder"), "requires a valid client certificate")
    both_refuse(gate, url(stranger.file, stranger.key), f"db.test:{secure.port} (127.0.0.1): ")
    both_refuse(gate, url(ec.file, missing), f"sslkey {missing}: No such file")
    both_refuse(gate, url(missing, ec.key), f"sslcert {missing}: No such file")
    both_refuse(gate, url(ec.file, rsa.key), "not the key of the certificate")
    ec.key.chmod(0o644)
    both_refuse(gate, url(ec.file, ec.key), "other users have access")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_root_file_reads_the_same_however_it_was_saved(gate, secure, encoding):
    certificate, saved = Certificate(gate.folder, "db.test", NAMED), gate.folder / "saved.pem"
    secure.present(certificate)
    saved.write_text(certificate.file.read_text(), encoding, newline="\r\n")
    server = Server(gate, "--database", secure.at(f"sslrootcert={saved}"))
    assert server.call("/api/health")[0] == 200


def test_a_renewed_root_file_needs_no_restart(gate, secure):
    old, new = (Certificate(gate.folder, "db.test", NAMED) for _ in range(2))
    secure.present(old)
    server = Server(gate, "--database", secure.at(f"sslrootcert={old.file}"))
    secure.present(new)
    old.file.write_text(new.file.read_text())
    ours = "FROM pg_stat_activity WHERE application_name = 'ep'"
    assert secure.sql(f"SELECT bool_or(pg_terminate_backend(pid, 60000)) {ours}") == "t"
    eventually(lambda: server.call("/api/health")[0] == 200)


def test_the_parameters_of_hosted_databases_work(gate, secure):
    secure.present(secure.root.issue("db.test", NAMED))
    query, scram = f"sslrootcert={secure.root.file}", f"scram:{PASSWORD}%2F+"
    bound = f"{query}&sslmode=require&channel_binding=require"
    both_connect(gate, secure.at(bound, user=scram))
    both_refuse(gate, secure.at(bound), "did not use channel binding")
    both_refuse(gate, secure.at(query, user=f"scram:{PASSWORD}"), "password authentication failed")
    usual = "ssl=true&target_session_attrs=read-write&gssencmode=disable&keepalives_count=2"
    both_connect(gate, secure.at(f"{query}&{usual}&client_encoding=utf8&options=-cjit%3Doff"))
    # psql refuses both the bare slash and the parameters.
    url = secure.at(f"{query}&pgbouncer=true&connection_limit=1", user=f"scram:{PASSWORD}/+")
    assert refusal(gate, url) is None


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ("@/db", "a host is missing"),
        (f"@{PASSWORD}@localhost/db", "%40"),
        ("/db", "each port must be a number"),
        ("@[::1/db", "IPv6"),
        ("@localhost/db?port=1,2", "one for each host"),
        ("@localhost/db?hostaddr=127.0.0.1,127.0.0.1", "the same number of hosts"),
        ("@localhost/db?hostaddr=localhost", "an IP address"),
        ("@localhost/db?connect_timeout=soon", "connect_timeout must be a whole number"),
        ("@localhost/db?sslmode=verify", "sslmode must be one of"),
        ("@localhost/db?target_session_attrs=standby", "target_session_attrs must be one of"),
        ("@localhost/db?sslmode=disable&channel_binding=require", "need TLS"),
        ("@localhost/db?sslcert=file", "together"),
        ("@localhost/db?sslcrl=file", "`sslcrl` is not supported"),
        (f"@localhost/db?sslpassword={PASSWORD}", "Decrypt the key"),
        ("@localhost/db?sslrootcert=missing", "sslrootcert missing: No such file"),
        (f"@localhost/db?{PASSWORD}", "NAME=VALUE"),
        ("@localhost/d%00b", "%00"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(gate, rest, cause):
    assert cause in refusal(gate, f"postgres://ep:{PASSWORD}{rest}")
