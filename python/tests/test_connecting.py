"""Addresses, TLS and poolers, with `psql` on the same server as the reference."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from scot_tuner import History, Tuner

SERVER, POOLER = os.environ.get("SCOT_TEST_SERVER"), os.environ.get("SCOT_TEST_POOLER")
FOLDER = Path(os.environ.get("SCOT_TEST_FOLDER", ""))
SPACE = {"x": {"type": "float", "low": 0.0, "high": 1.0}}
pytestmark = pytest.mark.skipif(not SERVER, reason="needs a PostgreSQL server")

# `self`, `v1` and `chained` are as in PostgreSQL's manual. `rogue` has the name of `root`.
CERTIFICATES = """
new() { openssl req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout $1.key "${@:3}" -subj /CN=$2; }
sign() { new $1 $2 | openssl x509 -req -CA $3.crt -CAkey $3.key -CAcreateserial -out $1.crt "${@:4}"; }
new root root -x509 -out root.crt
new rogue root -x509 -out rogue.crt
new self db.test -x509 -out self.crt
sign v1 db.test root
sign expired db.test root -days -1
sign client certified root
sign v3 common.test root -extfile <(echo subjectAltName=DNS:db.test)
sign unnamed db.test root -extfile <(echo basicConstraints=CA:FALSE)
sign middle middle root -extfile <(echo basicConstraints=CA:TRUE)
sign chained db.test middle && cat middle.crt >>chained.crt
sign improper db.test unnamed && cat unnamed.crt >>improper.crt
new p521 db.test -x509 -out p521.crt -pkeyopt ec_paramgen_curve:P-521
"""  # noqa: E501
RULES = """
hostnossl all plain 127.0.0.1/32 scram-sha-256
hostssl all secure 127.0.0.1/32 scram-sha-256
hostssl all certified 127.0.0.1/32 cert
host all plain,secure,certified 127.0.0.1/32 reject
"""


def psql(address, *statements, check=True):
    words = [word for statement in statements for word in ["-c", statement]]
    done = subprocess.run(["psql", "-XwAtq", address, *words], capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done.stdout.strip()


@pytest.fixture(scope="module")
def admin():
    """Runs statements as the superuser, on a server with more roles and certificates."""
    password = os.environ["PGPASSWORD"]
    address = f"{SERVER}/postgres?password={password}"
    subprocess.run(["bash", "-ec", CERTIFICATES], cwd=FOLDER, check=True, capture_output=True)
    for key in FOLDER.glob("*.key"):
        shutil.chown(key, FOLDER.owner())
    rules = FOLDER / "data" / "pg_hba.conf"
    usual = rules.read_text()
    rules.write_text(RULES + usual)
    for role in ["plain", "secure", "certified", '"me@example.com"']:
        psql(address, f"CREATE ROLE {role} LOGIN SUPERUSER PASSWORD '{password}'")
    psql(address, "CREATE ROLE odd LOGIN SUPERUSER PASSWORD 'a:b\\c'", "CREATE DATABASE tuning")
    psql(address, "ALTER SYSTEM SET ssl_ca_file = '../root.crt'")
    yield lambda *statements: psql(address, *statements)
    rules.write_text(usual)
    psql(address, "ALTER SYSTEM RESET ALL", "SELECT pg_reload_conf()")


URL = "postgresql://scot@127.0.0.1:{port}/tuning"
NAMED = "host=db.test hostaddr=127.0.0.1 port={port} user=scot dbname=tuning"
FULL = NAMED + " sslmode=verify-full sslrootcert={folder}/root.crt"
CLIENT = URL + "?user=certified"
NO_PASSWORD = {"PGPASSWORD": ""}
PGPASS = "# old\n*:1:*:odd:no\n127.0.0.1:{port}:tuning:odd:a\\:b\\\\c\r\n*:*:*:*:no"
SERVICE = "[other]\nport=1\n[team]\n# ours\nhost=127.0.0.1\nport={port}\nuser=plain\ndbname=tuning"

# The server's certificate; an address; variables, and files at home; and then the user and whether
# there is TLS, or a word of scot's refusal.
CASES = [
    ("v1", URL, {}, "scot|t"),
    ("v1", "postgresql://scot@127.0.0.1/tuning", {"PGPORT": "{port}"}, "scot|t"),
    ("v1", "postgresql://scot@127.0.0.1/tuning?port={port}", {}, "scot|t"),
    ("v1", "postgresql://127.0.0.1:{port}/tuning?user=me@example.com", {}, "me@example.com|t"),
    ("v1", "postgresql://scot@127.0.0.1:{closed},127.0.0.1:{port}/tuning", {}, "scot|t"),
    ("v1", "host={folder} port={port} user=scot dbname=tuning sslmode=require", {}, "scot|f"),
    ("v1", NAMED + " keepalives_idle=9 keepalives_count=2 tcp_user_timeout=9000", {}, "scot|t"),
    ("v1", URL + "?target_session_attrs=read-write", {}, "scot|t"),
    ("v1", URL, {"PGTARGETSESSIONATTRS": "standby"}, "target_session_attrs"),
    ("v1", URL + "_not", {}, "create the database"),
    ("v1", "service=team", {".pg_service.conf": SERVICE, "PGUSER": "secure"}, "plain|f"),
    ("v1", URL, {"PGSERVICE": "missing"}, "`missing`"),
    ("v1", URL + "?password=s3cr", {}, "password"),
    ("v1", URL, NO_PASSWORD, "PGPASSWORD"),
    ("v1", URL + "?user=odd", {**NO_PASSWORD, ".pgpass": PGPASS}, "odd|t"),
    ("v1", URL + "?user=odd", {**NO_PASSWORD, "own": PGPASS, "PGPASSFILE": "own"}, "odd|t"),
    ("v1", URL + "?user=plain", {}, "plain|f"),
    ("v1", URL + "?user=plain", {"PGREQUIRESSL": "1"}, "pg_hba.conf"),
    ("v1", URL + "?sslmode=allow", {}, "scot|f"),
    ("v1", URL + "?sslmode=allow&user=secure", {}, "secure|t"),
    ("v1", URL + "?channel_binding=require", {}, "scot|t"),
    ("v1", URL + "?sslmode=disable", {"PGCHANNELBINDING": "require"}, "channel_binding"),
    ("v1", URL + "?sslmode=require", {".postgresql/root.crt": "root.crt"}, "scot|t"),
    ("v1", URL + "?sslmode=require", {".postgresql/root.crt": "rogue.crt"}, "sslrootcert"),
    ("v1", URL + "?sslmode=verify-ca", {"PGSSLROOTCERT": "{folder}/root.crt"}, "scot|t"),
    ("v1", URL + "?sslmode=verify-ca", {}, "sslrootcert"),
    ("v1", FULL, {}, "scot|t"),
    ("v1", FULL + " ssl_max_protocol_version=TLSv1.2", {}, "scot|t"),
    ("v1", FULL + " host=other.test", {}, "host"),
    ("v1", FULL + " sslrootcert=system", {}, "sslrootcert"),
    ("v1", CLIENT, {}, "sslcert"),
    ("v1", CLIENT + "&sslcert={folder}/client.crt&sslkey={folder}/client.key", {}, "certified|t"),
    (
        "v1",
        CLIENT,
        {".postgresql/postgresql.crt": "client.crt", ".postgresql/postgresql.key": "client.key"},
        "certified|t",
    ),
    ("expired", FULL, {}, "Expired"),
    ("expired", URL + "?sslmode=require", {}, "scot|t"),
    ("self", FULL + " sslrootcert={folder}/self.crt", {}, "scot|t"),
    ("self", FULL, {}, "sslrootcert"),
    ("self", URL, {".postgresql/root.crt": "root.crt"}, "scot|f"),
    ("chained", FULL, {}, "scot|t"),
    ("chained", FULL + " sslrootcert={folder}/rogue.crt", {}, "sslrootcert"),
    ("improper", FULL, {}, "sslrootcert"),
    ("unnamed", FULL, {}, "scot|t"),
    ("v3", FULL, {}, "scot|t"),
    ("v3", FULL + " host=common.test", {}, "host"),
    ("v3", FULL + " host=other.test sslmode=verify-ca", {}, "scot|t"),
    ("v3", FULL + " sslrootcert={folder}/rogue.crt", {}, "sslrootcert"),
]


def serve(admin, name):
    files = {"ssl_cert_file": f"../{name}.crt", "ssl_key_file": f"../{name}.key"}
    admin(*(f"ALTER SYSTEM SET {k} = '{v}'" for k, v in files.items()), "SELECT pg_reload_conf()")


@pytest.mark.parametrize(("certificate", "address", "setting", "expected"), CASES)
def test_an_address_means_what_it_does_to_psql(
    admin, tmp_path, monkeypatch, certificate, address, setting, expected
):
    serve(admin, certificate)
    who = "SELECT usename, ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE "
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        known = {"port": SERVER.split(":")[-1], "closed": closed.getsockname()[1], "folder": FOLDER}
        patch.chdir(tmp_path)
        (tmp_path / ".postgresql").mkdir()
        for name, value in {"HOME": str(tmp_path), **setting}.items():
            if name.isupper():
                patch.setenv(name, value.format(**known))
            else:
                is_copy = name.startswith(".postgresql")
                Path(name).touch(0o600)
                Path(name).write_text(
                    (FOLDER / value).read_text() if is_copy else value.format(**known)
                )
        address = address.format(**known)
        reference = psql(address, who + "pid = pg_backend_pid()", check=False)
        if "|" not in expected:
            with pytest.raises((OSError, ValueError), match=expected) as refusal:
                History(address)
            assert not reference and "s3cr" not in str(refusal.value)
            return
        _connected = History(address)
    newest = who + "application_name LIKE 'scot %' ORDER BY backend_start DESC LIMIT 1"
    assert admin(newest) == reference == expected


def test_the_systems_authorities_are_asked_for_the_hosts_name(admin, monkeypatch):
    """libpq has `sslrootcert=system` only from version 16."""
    serve(admin, "v3")
    address = NAMED.format(port=SERVER.split(":")[-1]) + " sslrootcert=system"
    with pytest.raises(OSError, match="UnknownIssuer"):
        History(address)
    monkeypatch.setenv("SSL_CERT_FILE", str(FOLDER / "root.crt"))
    History(address)
    with pytest.raises(OSError, match="not valid for name"):
        History(address + " host=other.test")


def test_a_key_that_only_libpq_can_check_is_no_reason_to_drop_tls(admin):
    serve(admin, "p521")
    with pytest.raises(OSError, match="TLS handshake"):
        History(f"{SERVER}/tuning")
    serve(admin, "v1")


def tune(address):
    history = History(address)
    Tuner("study", SPACE, task="task", history=history).optimize(lambda p: p["x"], 2)
    return len(history.trials("study", "task"))


def test_a_role_is_told_which_rights_it_lacks(url):
    psql(url, f"CREATE ROLE guest LOGIN PASSWORD '{os.environ['PGPASSWORD']}'")
    guest = url + "?user=guest"
    with pytest.raises(OSError, match="CREATE on the database"):
        tune(guest)
    tune(url)
    for grant in ["USAGE ON SCHEMA", "SELECT ON ALL TABLES IN SCHEMA"]:
        with pytest.raises(OSError, match="USAGE on the schema"):
            History(guest)
        psql(url, f"GRANT {grant} scot TO guest")
    assert len(History(guest).trials("study", "task")) == 2
    psql(url, "GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA scot TO guest")
    assert tune(guest) == 4


@pytest.mark.parametrize("mode", ["transaction", "statement", "session"])
@pytest.mark.parametrize(("size", "round_robin"), [(1, 0), (2, 1), (20, 0)])
def test_pgbouncer_works_or_is_refused_and_others_are_untouched(url, mode, size, round_robin):
    settings = {"pool_mode": mode, "default_pool_size": size, "server_round_robin": round_robin}
    psql(f"{POOLER}/pgbouncer", *(f"SET {name} = '{value}'" for name, value in settings.items()))
    pooled = url.replace(SERVER, POOLER)
    state = """SELECT current_setting('search_path'), current_setting('lock_timeout'),
        (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_locks
        WHERE locktype = 'advisory' AND pid = pg_backend_pid())"""
    # Two clients at once leave two sessions in the pool.
    busy = [subprocess.Popen(["psql", pooled, "-c", "SELECT pg_sleep(0.1)"]) for _ in range(2)]
    assert [client.wait() for client in busy] == [0, 0]
    for run in [1, 2]:
        if mode == "session":
            assert tune(pooled) == 2 * run
        else:
            with pytest.raises(OSError, match="pool_mode = session"):
                tune(pooled)
        assert set(psql(pooled, state, state).splitlines()) == {psql(url, state)}
    with pytest.raises(OSError, match="the server refused .*PGPASSWORD"):
        History(pooled + "?password=wrong")
