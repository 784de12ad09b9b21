"""What is particular to Redis: its URL, logins, TLS, eviction, memory and scripts."""

import pytest
from rig import new_key, run, until
from servers import certificate

UNAVAILABLE = (503, "store-unavailable")
SECRET = "s3cr3t"


def runs_once(semel):
    key = new_key()
    return [semel.post(key).cache, semel.post(key).cache] == ["MISS", "HIT"]


def test_keys_carry_the_namespace_and_expire(servers, start, key):
    redis = servers.redis()
    semel = start('namespace = "shop:{eu} *"\n[defaults]\nttl = "1h"', store=redis.url)
    semel.post(key)
    (name,) = redis.command("KEYS", "*")
    assert name.startswith("shop:%7beu%7d%20%2a:{")
    assert 0 < redis.command("TTL", name) <= 3600


def test_a_database_number(servers, start):
    redis = servers.redis()
    assert runs_once(start(store=f"{redis.url}/3"))
    assert (redis.command("DBSIZE", db=0), redis.command("DBSIZE", db=3)) == (0, 1)


@pytest.mark.parametrize("login", [":p/a+s@s?=", "p/a+s@s?=", "default:p%2Fa%2Bs%40s%3F%3D"])
def test_a_password_as_people_write_it(servers, start, login):
    redis = servers.redis(password="p/a+s@s?=")
    semel = start(store=f"redis://{login}@{redis.address}")
    assert runs_once(semel)
    assert f"store=redis://{redis.address} " in semel.logged("is ready")
    assert "s?=" not in semel.log


def test_the_documented_acl_is_enough(servers, start):
    redis = servers.redis()
    servers.redis(replica_of=redis)
    rights = "+info +time +wait +select +asking +eval +evalsha +get +set +del +sadd +srem +scan +sscan"
    redis.command("ACL", "SETUSER", "semel", "on", f">{SECRET}", "~semel:*", *rights.split())
    assert runs_once(start(store=f"redis://semel:{SECRET}@{redis.address}/1"))


@pytest.mark.parametrize(
    ("arguments", "url", "said"),
    [
        (["--maxmemory-policy", "allkeys-lru"], "redis://:right@{}", "noeviction"),
        (["--maxmemory-policy", "volatile-ttl", "--maxmemory", "1gb"], "redis://:right@{}", "noeviction"),
        ([], f"redis://:{SECRET}@{{}}", "user name or password"),
        ([], "redis://{}", "needs a password"),
        ([], "redis://:right@{}/99", "SELECT"),
        ([], "redis+cluster://:right@{}", "cluster support disabled"),
        ([], "redis+sentinel://:right@{}/master", "SENTINEL"),
    ],
)
def test_an_unfit_server_stops_the_start(servers, prepare, arguments, url, said):
    redis = servers.redis(*arguments, password="right")
    message = prepare(store=url.format(redis.address)).failed_start()
    assert said in message.splitlines()[-1]
    assert SECRET not in message


def test_a_server_that_begins_to_evict_gets_no_new_keys(servers, start, key):
    redis = servers.redis("--rename-command", "CONFIG", "HIDDEN")
    semel = start(store=redis.url)
    semel.post(key)
    redis.command("HIDDEN", "SET", "maxmemory-policy", "allkeys-lru")
    until(lambda: semel.post(new_key()).problem == UNAVAILABLE)
    semel.logged("noeviction")
    assert semel.post(key).cache == "HIT"
    redis.command("HIDDEN", "SET", "maxmemory-policy", "noeviction")
    until(lambda: semel.post(new_key()).status == 201)


def test_a_server_that_appears_late_is_checked_too(servers, start, api):
    redis = servers.redis("--maxmemory-policy", "allkeys-lru")
    redis.stop()
    semel = start(store=redis.url)
    redis.start()
    until(lambda: "noeviction" in semel.post(new_key()).json["detail"])
    assert api.runs == 0


def test_a_full_server_takes_results_and_replays_but_no_new_keys(servers, start, api, pool, key):
    redis = servers.redis()
    semel = start(store=redis.url)
    api.hold()
    running = pool.submit(semel.post, key)
    until(lambda: api.runs == 1)
    redis.command("CONFIG", "SET", "maxmemory", 1)
    refused = semel.post(new_key())
    assert (refused.problem, "full" in refused.json["detail"]) == (UNAVAILABLE, True)
    api.gate.set()
    assert running.result().body == semel.post(key).body
    assert api.runs == 1
    redis.command("CONFIG", "SET", "maxmemory", 0)
    until(lambda: semel.post(new_key()).status == 201)
    semel.logged("has room again")


@pytest.mark.parametrize(("setting", "warned"), [("no", True), ("yes", False)])
def test_no_persistence_is_named_at_start(servers, start, setting, warned):
    semel = start(store=servers.redis("--appendonly", setting).url)
    semel.logged("is ready")
    assert semel.log.count("no persistence") == warned


def test_keys_outlast_a_crash_of_a_server_with_a_log(servers, start, api, key):
    redis = servers.redis("--appendonly", "yes", "--appendfsync", "always")
    semel = start(store=redis.url)
    semel.post(key)
    redis.crash_and_restart()
    until(lambda: semel.post(key).cache == "HIT")
    assert api.runs == 1


def test_lost_scripts_cost_no_request(servers, start):
    redis = servers.redis()
    semel = start(store=redis.url)
    for _ in range(4):
        assert runs_once(semel)
        redis.command("SCRIPT", "FLUSH")


def test_an_idle_connection_that_is_closed_costs_no_request(servers, start):
    redis = servers.redis()
    semel = start(store=redis.url, threads=1)
    for _ in range(4):
        assert runs_once(semel)
        assert redis.command("CLIENT", "KILL", "TYPE", "normal") > 0
        until(lambda: int(redis.info("clients")["connected_clients"]) > 1)


def test_a_replica_is_an_outage_until_it_is_promoted(servers, start, key):
    replica = servers.redis(replica_of=servers.redis())
    semel = start(store=replica.url)
    assert semel.post(key).problem == UNAVAILABLE
    semel.logged("it is a replica")
    replica.command("REPLICAOF", "NO", "ONE")
    until(lambda: semel.post(key).status == 201)


def test_a_row_in_a_newer_format_never_runs(servers, start, api, key):
    redis = servers.redis()
    semel = start(store=redis.url)
    semel.post(key)
    redis.command("SETRANGE", redis.command("KEYS", "*")[0], 0, "2")
    assert "newer" in semel.post(key).json["detail"]
    assert api.runs == 1


def test_tls_with_a_client_certificate(servers, start):
    redis = servers.redis(tls=True, password=SECRET)
    assert runs_once(start(store=redis.url))
    redis.command("CONFIG", "SET", "tls-auth-clients", "yes")
    cert, key = certificate()
    assert runs_once(start(store=f"{redis.url}&cert={cert}&key={key}"))
    assert start(store=redis.url).post(new_key()).problem == UNAVAILABLE


@pytest.mark.parametrize("fault", ["unknown authority", "other name"])
def test_tls_is_verified(servers, start, key, fault):
    redis = servers.redis(tls=True)
    url = redis.url.partition("?")[0]
    if fault == "other name":
        url = servers.redis(tls=certificate("DNS:elsewhere.test")).url
    semel = start(store=url)
    assert semel.post(key).problem == UNAVAILABLE
    semel.logged("TLS failed")


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("redis://", "names no host"),
        (f"redis://:{SECRET}@host:70000", "expected a host"),
        (f"redis://:{SECRET}", "expected a host"),
        (f"redis://:{SECRET}%@host", "%25"),
        (f"redis://:{SECRET}@a,b", "redis+sentinel://"),
        ("redis://host/first", "database's number"),
        (f"redis://host?password={SECRET}", "unknown option"),
        ("redis://host?replicas=some", "must be a number"),
        ("redis://host?ca=ca.pem", "rediss"),
        ("rediss://host?ca=missing.pem", "missing.pem"),
        ("rediss://host?cert=cert.pem", "go together"),
        ("redis+sentinel://a,b", "name the master"),
        (f"redis+sentinel://a/m?sentinel_password=x@{SECRET}", "%40"),
        ("redis+cluster://a,b/2", "only database 0"),
    ],
)
def test_a_mistake_in_the_url_is_named_and_no_password_shown(tmp_path, url, said):
    (tmp_path / "semel.toml").write_text(f'store = "{url}"')
    result = run(tmp_path, "check", "semel.toml")
    assert (result.returncode, said in result.stderr, "semel.toml:1" in result.stderr) == (1, True, True), result.stderr
    assert SECRET not in result.stderr


def test_check_names_a_store_without_its_secrets(tmp_path):
    url = f"REDIS+SENTINEL://u:{SECRET}@a, [::1]:7/m/2?sentinel_password={SECRET}"
    (tmp_path / "semel.toml").write_text(f'store = "{url}"')
    assert run(tmp_path, "check", "semel.toml").stdout.endswith(" redis+sentinel://a, [::1]:7/m/2\n")


def test_a_server_that_takes_no_writes_still_replays(servers, start, api, pool, key):
    redis = servers.redis()
    semel = start('[defaults]\non_store_down = "pass"', store=redis.url)
    semel.post(key)
    api.hold()
    running = pool.submit(semel.post, "running")
    until(lambda: api.runs == 2)
    redis.command("CONFIG", "SET", "min-replicas-to-write", 1)
    api.gate.set()
    assert (running.result().status, semel.post(key).cache) == (201, "HIT")
    redis.command("CONFIG", "SET", "min-replicas-to-write", 0)
    assert (semel.settled("running").cache, api.runs) == ("HIT", 2)


def test_a_renewal_that_was_called_off_and_comes_late_is_not_sent_again(servers, start, api, pool, key):
    redis = servers.redis()
    link = servers.proxy(redis)
    semel = start('store_timeout = "100ms"\n[defaults]\nlease = "600ms"', store=link.url, threads=1)
    api.hold()
    # On a busy machine a claim may miss so brief a time-out, and is then refused with nothing sent.
    running = pool.submit(until, lambda: semel.post(key).status == 201)
    until(lambda: api.runs == 1)
    link.hold()
    until(lambda: b"EVALSHA" in link.held)
    api.gate.set()
    running.result()
    link.deliver()
    until(lambda: semel.post(key).cache == "HIT")
    assert api.runs == 1

    def calls(command):
        return int(redis.info("commandstats")[f"cmdstat_{command}"].split(",")[0].removeprefix("calls="))

    before = calls("evalsha")
    for _ in range(100):
        redis.command("PING")
    # The late write of the result may still be under way.
    assert calls("evalsha") - before <= 2
