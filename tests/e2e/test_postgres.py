"""What is particular to the PostgreSQL store. What all stores share is tested on each of them elsewhere."""

import contextlib
import random
import re
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from rig import BINARY, environment, new_key, run, until
from servers import certificate
from wire import HOST, KIB, MIB

DOWN = (503, "store-unavailable")
RUNNING = (409, "in-progress")
# No lease lapses, so a claim that is left behind stays `in-progress`.
HELD = '[defaults]\nlease = "1h"\n'
PATIENT = 'store_timeout = "20s"\n'
MANUAL = Path(__file__).parents[2] / "docs/postgresql.md"

# Makes each commit of a claim for the key `slow` wait for an advisory lock, after Semel's own check of the deadline.
SLOW_COMMIT = """
CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
  AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
CREATE CONSTRAINT TRIGGER linger AFTER INSERT ON idempotent_inbox INITIALLY DEFERRED
  FOR EACH ROW WHEN (NEW.key = 'slow') EXECUTE FUNCTION linger()"""
REFUSE_NEW_ROWS = """
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'refused' USING ERRCODE = '{code}'; END$$;
CREATE TRIGGER refuse AFTER INSERT ON idempotent_inbox FOR EACH ROW WHEN ({when}) EXECUTE FUNCTION refuse()"""
ADD_ROWS = """
INSERT INTO idempotent_inbox (namespace, id, created_at, updated_at, expires_at, revision, unfinished, record)
SELECT %s, sha256(int8send(n)), now(), now(), now() + %s::interval, 1, n %% 2 = 0, '' FROM generate_series(1, %s) n"""


@pytest.fixture
def postgres(servers):
    return servers.postgres()


@pytest.fixture
def start_on(start):
    """Start a gateway with one loop, and wait until it has used the store."""

    def start_one(url, config="", **options):
        semel = start(config, store=url, threads=1, **options)
        served(semel, new_key(), path="/probe")
        return semel

    return start_one


def served(semel, key, **options):
    """Retry for as long as Semel refuses."""
    return until(lambda: (reply := semel.post(key, **options)).problem not in (DOWN, RUNNING) and reply)


def one(server, query, *values):
    [(value,)] = server.sql(query, *values)
    return value


def rows_of(server, key):
    return one(server, "SELECT count(*) FROM idempotent_inbox WHERE key = %s", key)


def as_role(url, role):
    return url.replace("//postgres@", f"//{role}@")


@contextlib.contextmanager
def open_transaction(server, statement):
    with contextlib.closing(server.connect()) as session:
        session.cursor().execute(statement)
        yield


def test_a_person_can_read_the_table(start_on, postgres, api, key):
    semel = start_on(postgres.url, 'namespace = "shop"')
    columns = "namespace, method, path, status, http_status, convert_from(response, 'UTF8'), unfinished"
    query = f"SELECT {columns}, length(payload_hash) FROM idempotent_inbox WHERE key = %s"
    api.answer(201, b"a receipt")
    api.hold()
    with semel.connect() as link:
        link.send(f"POST /pay HTTP/1.1\r\nHost: h\r\nIdempotency-Key: {key}\r\nContent-Length: 0\r\n\r\n".encode())
        assert until(lambda: postgres.sql(query, key)) == [("shop", "POST", "/pay", "running", None, None, True, 32)]
        api.gate.set()
        until(lambda: postgres.sql(query, key) == [("shop", "POST", "/pay", "done", 201, "a receipt", False, 32)])
    times = "SELECT created_at <= updated_at, expires_at - updated_at, record FROM idempotent_inbox WHERE key = %s"
    [(in_order, lifetime, record)] = postgres.sql(times, key)
    assert (in_order, lifetime, b"a receipt" in bytes(record)) == (True, timedelta(hours=24), False)

    api.answer(500)
    semel.post("doubted")
    assert postgres.sql("SELECT key, status, http_status FROM idempotent_inbox WHERE unfinished") == [
        ("doubted", "in-doubt", 500)
    ]


def test_what_a_user_wrote_stays_text(start_on, postgres):
    semel = start_on(postgres.url, 'namespace = "caf\u00e9\'s"')
    key = "a'b;--$1\\{},NULL"
    assert [semel.post(key, path="/caf\xe9").cache for _ in range(2)] == ["MISS", "HIT"]
    assert postgres.sql("SELECT namespace, path FROM idempotent_inbox WHERE key = %s", key) == [
        ("caf%C3%A9's", "/caf%E9")
    ]


def test_a_replay_writes_nothing(start_on, servers, key):
    postgres = servers.postgres(autovacuum="off")
    semel = start_on(postgres.url)
    semel.post(key)
    next_transaction = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text"
    before = one(postgres, next_transaction)
    assert {semel.post(key).cache for _ in range(20)} == {"HIT"}
    assert one(postgres, next_transaction) == before


@pytest.mark.parametrize("size", [200 * KIB, 12 * MIB])
def test_a_large_response_is_replayed(start_on, servers, api, key, size):
    semel = start_on(servers.postgres(tls=True).url, PATIENT + '[defaults]\nmax_response = "16MiB"')
    body = random.randbytes(size)
    api.answer(201, body)
    replies = [semel.post(key) for _ in range(2)]
    assert [(reply.cache, reply.body == body) for reply in replies] == [("MISS", True), ("HIT", True)]


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("local", "local"), ("remote_apply", "remote_apply")])
def test_commits_are_durable_whatever_the_defaults(start_on, servers, key, default, used):
    postgres = servers.postgres(synchronous_commit=default, default_transaction_isolation="serializable")
    semel = start_on(postgres.url)
    postgres.sql("""
        CREATE TABLE seen (durability text, isolation text);
        CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
          INSERT INTO seen VALUES (current_setting('synchronous_commit'), current_setting('transaction_isolation'));
          RETURN NULL; END$$;
        CREATE CONSTRAINT TRIGGER see AFTER INSERT OR UPDATE ON idempotent_inbox INITIALLY DEFERRED
          FOR EACH ROW EXECUTE FUNCTION see()""")
    assert semel.post(key).status == 201
    assert postgres.sql("TABLE seen") == [(used, "read committed")] * 2


def test_fsync_off_is_named(start_on, servers):
    assert "fsync=off" in start_on(servers.postgres().url).logged("fsync")
    assert "fsync" not in start_on(servers.postgres(fsync="on").url).log


def test_a_claim_that_arrives_after_its_deadline_is_rolled_back(start_on, servers, postgres, key):
    link = servers.proxy(postgres)
    semel = start_on(link.url, HELD)
    link.hold()
    assert semel.post(key).problem == DOWN
    semel.kill()  # So nobody undoes it.
    link.deliver()
    until(lambda: "a claim came too late" in postgres.log)
    assert rows_of(postgres, key) == 0


def test_undoing_a_claim_waits_for_its_delayed_commit(start_on, postgres, api):
    semel = start_on(postgres.url, HELD)
    postgres.sql(SLOW_COMMIT)
    with open_transaction(postgres, "SELECT pg_advisory_lock(1)"):
        assert semel.post("slow").problem == DOWN
        until(lambda: "lock timeout" in postgres.log)
        assert served(semel, new_key()).status == 201
    until(lambda: not postgres.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory'"))
    assert (served(semel, "slow").cache, api.calls[-1].headers["Idempotency-Key"]) == ("MISS", "slow")


def test_a_forgotten_session_holds_up_only_its_own_rows(start_on, postgres, api, pool):
    semel = start_on(postgres.url, PATIENT)
    first = semel.post("finished")
    api.hold()
    running = pool.submit(semel.post, "running")
    until(lambda: rows_of(postgres, "running"))
    with open_transaction(postgres, "UPDATE idempotent_inbox SET path = '/edited'"):
        api.gate.set()
        until(lambda: "lock timeout" in postgres.log)
        assert {reply.status for reply in pool.map(semel.post, [new_key() for _ in range(20)])} == {201}
        assert semel.post("finished").body == first.body
        assert not running.done()
    assert running.result().body == semel.post("running").body


def test_one_call_that_fails_spares_its_batch(start_on, postgres, pool):
    semel = start_on(postgres.url, PATIENT)
    postgres.sql(REFUSE_NEW_ROWS.format(code="23514", when="NEW.key LIKE 'bad%'"))
    keys = [f"{kind}-{number}" for number in range(15) for kind in ("good", "bad")]
    assert [reply.status for reply in pool.map(semel.post, keys)] == [201, 503] * 15


def test_a_full_disk_refuses_new_keys_and_still_replays(start_on, postgres, key):
    semel = start_on(postgres.url)
    semel.post(key)
    postgres.sql(REFUSE_NEW_ROWS.format(code="53100", when="true"))
    refusal = semel.post("new")
    assert (refusal.problem, "disk is full" in refusal.json["detail"], semel.post(key).cache) == (DOWN, True, "HIT")
    postgres.sql("DROP TRIGGER refuse ON idempotent_inbox")
    assert semel.post("new").cache == "MISS"


def test_a_connection_that_was_closed_while_idle_costs_no_request(start_on, postgres):
    semel = start_on(postgres.url, PATIENT)
    for _ in range(3):
        ended = "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE application_name = 'semel'"
        assert postgres.sql(ended)
        assert semel.post(new_key()).status == 201
    assert "cannot be used" not in semel.log


def test_a_standby_is_an_outage_until_it_is_promoted(start, start_on, servers, postgres, key):
    first = start_on(postgres.url).post(key)
    standby = servers.postgres(standby_of=postgres)
    semel = start(store=standby.url)
    semel.logged("read-only")
    assert (semel.post(key).problem, semel.post(new_key()).problem) == (DOWN, DOWN)
    standby.promote()
    assert served(semel, key).body == first.body


def test_a_server_that_becomes_read_only_is_an_outage(start_on, postgres, key):
    semel = start_on(postgres.url)
    postgres.sql("ALTER SYSTEM SET default_transaction_read_only = on")
    postgres.sql("SELECT pg_reload_conf()")
    until(lambda: (reply := semel.post(new_key())).problem == DOWN and "read-only" in reply.json["detail"])
    postgres.sql("ALTER SYSTEM RESET ALL")
    postgres.sql("SELECT pg_reload_conf()")
    assert served(semel, key).cache == "MISS"


def test_a_missing_synchronous_standby_is_an_outage_that_uses_up_no_connections(start_on, postgres, key):
    semel = start_on(postgres.url, HELD)
    postgres.sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
    postgres.sql("SELECT pg_reload_conf()")
    until(lambda: semel.post(new_key()).problem == DOWN and "synchronous standby" in semel.log)
    assert {semel.post(new_key()).problem for _ in range(5)} == {DOWN}
    assert one(postgres, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'") == 1
    postgres.sql("ALTER SYSTEM RESET ALL")
    postgres.sql("SELECT pg_reload_conf()")
    assert served(semel, key).cache == "MISS"


def test_a_url_with_several_hosts_follows_the_primary(start_on, servers, postgres, key):
    first = start_on(postgres.url).post(key)
    standby = servers.postgres(standby_of=postgres)
    semel = start_on(f"postgresql://postgres@{standby.address},localhost:{postgres.port}/postgres")
    postgres.stop()
    standby.promote()
    assert (served(semel, key).body, served(semel, new_key()).cache) == (first.body, "MISS")


def test_a_unix_socket(start_on, postgres, key):
    postgres.settings["unix_socket_directories"] = postgres.folder
    postgres.restart()
    start_on(f"postgres://postgres@/postgres?host={postgres.folder}&port={postgres.port}").post(key)
    assert rows_of(postgres, key) == 1


def test_tls_is_used_and_verified(start_on, prepare, servers):
    postgres = servers.postgres(tls=True, password="secret")
    start_on(postgres.url)
    encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = %s"
    assert one(postgres, encrypted, "semel") is True
    stranger = postgres.url.replace(str(postgres.cert), str(certificate("DNS:other")[0]))
    assert "certificate verify failed" in prepare(PATIENT, store=stranger).failed_start()
    misnamed = servers.postgres(tls=certificate("DNS:other"))
    assert "does not match host name" in prepare(PATIENT, store=misnamed.url).failed_start()


def test_expired_rows_are_deleted_around_a_locked_one(start_on, postgres, tmp_path):
    run(tmp_path, "migrate", "--store", postgres.url)
    postgres.sql(ADD_ROWS, "old", "-1 second", 5000)
    postgres.sql(ADD_ROWS, "kept", "1 hour", 10)
    with open_transaction(postgres, "SELECT FROM idempotent_inbox WHERE namespace = 'old' LIMIT 1 FOR UPDATE"):
        for _ in range(2):
            start_on(postgres.url, '[defaults]\nttl = "100ms"')
        counts = "SELECT namespace, count(*) FROM idempotent_inbox GROUP BY 1 ORDER BY 1"
        until(lambda: postgres.sql(counts) == [("kept", 10), ("old", 1)])


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pgbouncer"])
def test_many_can_migrate_at_once(servers, pooled):
    postgres = servers.postgres(default_transaction_isolation="serializable")
    command = [BINARY, "migrate", "--store", (servers.pgbouncer(postgres) if pooled else postgres).url]
    with open_transaction(postgres, "SELECT pg_advisory_lock(x'73656d656c'::bigint)"):
        processes = [subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) for _ in range(4)]
        until(lambda: one(postgres, "SELECT count(*) FROM pg_locks WHERE NOT granted") == 4)
    assert [process.wait() for process in processes] == [0] * 4
    assert postgres.sql("SELECT version FROM semel_migrations WHERE version = 1") == [(1,)]


def test_pgbouncer_is_left_no_session_state(start_on, servers, key):
    pooler = servers.pgbouncer(servers.postgres(synchronous_commit="off"), default_pool_size=1)
    semel = start_on(pooler.url)
    assert [semel.post(key).cache for _ in range(2)] == ["MISS", "HIT"]
    assert pooler.sql("SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'") == []
    assert pooler.sql("SELECT name FROM pg_prepared_statements") == []


def test_a_role_that_cannot_change_schemas(prepare, start_on, postgres, tmp_path, key):
    postgres.sql("REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE semel LOGIN")
    url = as_role(postgres.url, "semel")
    assert "semel migrate" in prepare(PATIENT, store=url).failed_start()
    assert run(tmp_path, "migrate", "--store", url).returncode == 1

    (tmp_path / "owner.toml").write_text(f'[[route]]\npath = "/a"\nstore = "{postgres.url}"')
    assert "now has version" in run(tmp_path, "migrate", "--config", "owner.toml").stdout
    assert "already has version" in run(tmp_path, "migrate", env={"SEMEL_STORE": postgres.url}).stdout
    grants = re.findall(r"^GRANT .*", MANUAL.read_text(), re.MULTILINE)
    assert grants
    for grant in grants:
        assert "permission denied" in prepare(PATIENT, store=url).failed_start()
        postgres.sql(grant)
    semel = start_on(url, '[[route]]\npath = "/brief"\nttl = "1ms"')
    assert [semel.post(key).cache for _ in range(2)] == ["MISS", "HIT"]
    semel.post("brief", path="/brief")
    until(lambda: rows_of(postgres, "brief") == 0)


def test_migrate_says_what_it_lacks(postgres, tmp_path):
    result = run(tmp_path, "migrate")
    assert (result.returncode, "--store postgres://" in result.stderr) == (1, True)
    postgres.stop()
    result = run(tmp_path, "migrate", "--store", postgres.url)
    assert (result.returncode, "Connection refused" in result.stderr) == (1, True)


def test_a_newer_schema_is_refused(prepare, postgres, tmp_path):
    run(tmp_path, "migrate", "--store", postgres.url)
    postgres.sql("INSERT INTO semel_migrations VALUES (999)")
    assert "Upgrade Semel" in prepare(PATIENT, store=postgres.url).failed_start()


@pytest.mark.parametrize("pooled", [False, True], ids=["direct", "pgbouncer"])
def test_a_wrong_password_stops_the_start(prepare, servers, pooled):
    postgres = servers.postgres(password="right")
    url = (servers.pgbouncer(postgres) if pooled else postgres).url
    said = prepare(PATIENT, store=url.replace("right", "hunter2")).failed_start()
    assert ("authentication failed" in said, "hunter2" in said) == (True, False)


def test_a_missing_database_stops_the_start(prepare, postgres):
    assert '"shop" does not exist' in prepare(PATIENT, store=postgres.url_at(postgres.port, "shop")).failed_start()


def check(folder, url):
    (folder / "semel.toml").write_text(f"store = '{url}'")
    result = run(folder, "check", "semel.toml")
    assert not re.search("hun|ter2", result.stdout + result.stderr)
    return result


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        *((f"u:hun{mark}ter2@{HOST}/db", "where the password ends") for mark in "@/?"),
        (f"u:123/hunter2@{HOST}/db", "where the password ends"),
        (f"{HOST}?password=hun@ter2", "where the password ends"),
        (f"u:hun%ter2@{HOST}/db", "broken escape"),
        (f"{HOST}/db?password=hun&ter2=x", "does not know"),
        ("u:hunter2/db", "port"),
        (f"u:hunter2@{HOST}:65536/db", "port"),
        ("u:hunter2@/db", "names no host"),
        (f"u:hunter2@{HOST}/db?sslmode=yes", "verify-ca"),
    ],
)
def test_a_bad_url_is_reported_and_never_quoted(tmp_path, rest, words):
    result = check(tmp_path, f"postgres://{rest}")
    assert (result.returncode, "semel.toml:1" in result.stderr, words in result.stderr) == (1, True, True)


@pytest.mark.parametrize(
    "rest", ["u:hun%40ter2@{}/db", "u:hun#:ter2@{}/db", "u@{}/db?password=hunter2&sslpassword=hun"]
)
def test_a_store_is_named_without_its_password(tmp_path, rest):
    assert f"postgres://u@{HOST}:5432/db\n" in check(tmp_path, "postgresql://" + rest.format(HOST)).stdout
