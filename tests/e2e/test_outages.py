"""While a shared store cannot be reached, and after."""

import pytest
from rig import new_key, run, until
from wire import post

pytestmark = pytest.mark.on_stores("redis", "postgres")

DOWN = (503, "store-unavailable")
RUNNING = (409, "in-progress")
BRIEF = 'store_timeout = "500ms"\n'
# No lease lapses, so a claim that is left behind stays `in-progress`.
HELD = '[defaults]\nlease = "1h"\n'

every_fault = pytest.mark.parametrize("fault", ["refuse", "black_hole"])


@pytest.fixture
def link(servers, store):
    """The way to the store, for gateways that `cut_off` starts."""
    return servers.proxy(store.server)


@pytest.fixture
def cut_off(start, link):
    """Start a gateway whose way to the store can be broken. It has one loop, and that has used the store."""

    def start_one(config="", **options):
        semel = start(config, store=link.url, threads=1, **options)
        recovers(semel)
        return semel

    return start_one


def recovers(semel):
    until(lambda: semel.post(new_key(), path="/probe").status == 201)


def runs_of(api, key):
    return sum(call.headers["Idempotency-Key"] == key for call in api.calls)


def served(semel, key):
    """Retry for as long as Semel refuses."""
    return until(lambda: (reply := semel.post(key)).problem not in (DOWN, RUNNING) and reply)


def on_store_down(value):
    return f'[[route]]\npath = "/payments"\non_store_down = "{value}"'


@every_fault
def test_refuse_sends_nothing_and_spares_the_rest(cut_off, link, api, key, fault):
    semel = cut_off(BRIEF)
    before = served(semel, "before")
    getattr(link, fault)()
    for each in (key, key, "before"):
        reply = semel.post(each)
        assert (reply.problem, reply.json["retryable"], "Retry-After" in reply.headers) == (DOWN, True, True)
    assert (semel.get().status, semel.post(None).status) == (201, 201)
    assert (semel.admin("/readyz").status, semel.admin("/healthz").status) == (200, 200)
    assert runs_of(api, key) == 0
    link.heal()
    assert (served(semel, key).cache, served(semel, "before").body) == ("MISS", before.body)
    assert (runs_of(api, key), runs_of(api, "before")) == (1, 1)


@every_fault
def test_local_guards_in_memory(cut_off, link, api, key, fault):
    semel = cut_off(BRIEF + on_store_down("local"))
    getattr(link, fault)()
    first = semel.post(key)
    assert (first.status, semel.post(key).body) == (201, first.body)
    assert semel.post(key, b"{}").problem == (400, "payload-mismatch")
    semel.logged("in memory")
    link.heal()
    recovers(semel)
    assert (semel.post(key).body, runs_of(api, key)) == (first.body, 1)


@every_fault
def test_pass_forwards_unguarded(cut_off, link, api, key, fault):
    semel = cut_off(BRIEF + on_store_down("pass"))
    getattr(link, fault)()
    assert ([semel.post(key).status for _ in range(2)], runs_of(api, key)) == ([201, 201], 2)
    semel.logged("unguarded")
    link.heal()
    until(lambda: semel.post("after").cache == "HIT")


@every_fault
def test_a_gateway_starts_during_an_outage(start, link, api, key, fault):
    getattr(link, fault)()
    semel = start(BRIEF, store=link.url)
    assert (semel.post(key).problem, semel.get().status) == (DOWN, 201)
    link.heal()
    assert (served(semel, key).cache, served(semel, key).cache, runs_of(api, key)) == ("MISS", "HIT", 1)


def test_a_gateway_starts_before_its_server_has_ever_run(start, servers, store_kind, key):
    server = getattr(servers, store_kind)()
    server.stop()
    semel = start(store=server.url)
    assert semel.post(key).problem == DOWN
    server.start()
    assert [served(semel, key).cache for _ in range(2)] == ["MISS", "HIT"]


def test_a_refusal_does_not_wait_for_a_store_that_is_known_to_be_down(cut_off, link):
    semel = cut_off('store_timeout = "1h"')
    link.refuse()
    assert [semel.post(new_key()).problem for _ in range(2)] == [DOWN] * 2
    link.black_hole()
    until(lambda: link.held)  # Semel is trying again, and may wait an hour for an answer.
    assert [semel.post(new_key()).problem for _ in range(20)] == [DOWN] * 20
    link.heal()
    recovers(semel)


def test_a_silent_store_is_soon_known_to_be_down(cut_off, link):
    semel = cut_off(BRIEF)
    link.black_hole()
    assert semel.post(new_key()).problem == DOWN
    tries = link.accepted
    until(lambda: link.accepted > tries)
    assert {semel.post(new_key()).problem for _ in range(200)} == {DOWN}
    # Had each waited out its time-out, Semel would have tried the store again after every few of them.
    assert link.accepted - tries < 20
    link.heal()
    recovers(semel)


def test_a_claim_whose_reply_was_lost_does_not_stay_stuck(cut_off, start, link, api, key):
    semel, other = cut_off(HELD), start(HELD)
    link.cut_after(key.encode())
    assert semel.post(key).problem in (DOWN, (201, None))
    assert (link.cuts, served(other, key).status, runs_of(api, key)) == (1, 201, 1)


def time_a_claim_out(semel, link, key):
    link.hold()
    assert semel.post(key).problem == DOWN
    until(lambda: key.encode() in link.held)


def test_a_claim_that_landed_and_timed_out_does_not_stay_stuck(cut_off, start, store, link, api, key):
    semel, other = cut_off(HELD), start(HELD)
    link.mute()
    claiming = semel.connect().send(post(key))
    until(lambda: key.encode() in store.stored_bytes(semel))
    link.black_hole()  # Or the undoing could get through just before the connection is given up.
    assert claiming.reply().problem == DOWN
    assert other.post(key).problem == RUNNING
    link.heal()
    assert (served(other, key).cache, runs_of(api, key)) == ("MISS", 1)


def test_a_claim_that_arrives_before_it_is_undone_does_not_stay_stuck(cut_off, start, link, api, key):
    semel, other = cut_off(HELD), start(HELD)
    time_a_claim_out(semel, link, key)
    with semel.paused():
        link.deliver()
    assert (served(other, key).cache, runs_of(api, key)) == ("MISS", 1)


def test_a_claim_that_arrives_after_it_was_undone_does_not_stay_stuck(cut_off, start, link, api, key):
    semel, other = cut_off(HELD, env={"SEMEL_DRAIN_TIMEOUT": "1h"}), start(HELD)
    time_a_claim_out(semel, link, key)
    link.heal()
    semel.stop()  # Which waits until the claim is undone.
    link.deliver()
    assert (other.post(key).cache, runs_of(api, key)) == ("MISS", 1)


@pytest.mark.parametrize("fault", ["refuse", "black_hole", "hold"])
@pytest.mark.parametrize(("status", "retry"), [(201, "HIT"), (402, "MISS"), (500, "PENDING")])
def test_a_result_reaches_its_caller_and_is_stored_later(cut_off, start, link, api, key, fault, status, retry):
    semel, other = cut_off(BRIEF + HELD), start(HELD)
    api.answer(status, b"the result")
    api.hold()
    running = until(lambda: sent(semel, api, key))
    getattr(link, fault)()
    api.gate.set()
    first = running.reply()
    assert (first.status, first.body) == (status, b"the result")
    semel.logged("not stored yet")
    assert other.post(key).problem == RUNNING
    link.heal()
    assert served(other, key).cache == retry

    # What was held up on its way changes nothing when it arrives at last.
    link.deliver()
    assert (other.post(key).cache, runs_of(api, key)) == (retry, 3 if retry == "MISS" else 1)


def sent(semel, api, key):
    """The connection of a request that has reached the API; or None if a busy machine made it miss a brief time-out."""
    running = semel.connect().send(post(key))
    until(lambda: runs_of(api, key) or not running.silent(0))
    return running if runs_of(api, key) else None


def test_a_drain_waits_for_a_result_that_is_not_stored_yet(cut_off, start, link, api, key):
    semel = cut_off(HELD, env={"SEMEL_DRAIN_TIMEOUT": "1h"})
    api.hold()
    with sent(semel, api, key) as running:
        link.refuse()
        api.gate.set()
        first = running.reply()
    semel.process.terminate()
    semel.logged("draining")
    link.heal()
    assert semel.wait() == 0
    assert start().post(key).body == first.body


def test_the_password_is_never_shown(prepare, servers, store_kind, key):
    password = "hunter2-s3cr3t"
    server = getattr(servers, store_kind)(password=password)
    config = f'store = "{server.url}"\n'
    semel = prepare(config, store=None, log_level="debug").start()
    assert semel.post(key).status == 201
    shown = [semel.reload(config.replace(password, f"{password}-new"))]
    server.kill()
    refusal = semel.post(key)
    assert refusal.problem == DOWN
    semel.stop()
    server.start()
    shown += [refusal.body.decode(), semel.log]

    for url in (server.url, server.url.replace(server.address, "host:port"), "x" + server.url, server.url + "?x=%"):
        semel.config.write_text(f'store = "{url}"\nupstream = "http://localhost"')
        checked = run(semel.folder, "check", semel.config)
        shown += [checked.stdout, checked.stderr]

    # A wrong password may stop the start, or be an outage.
    wrong = prepare(store=server.url.replace(password, f"{password}-old"), log_level="debug")
    wrong.launch()
    until(lambda: wrong.process.poll() is not None or "is ready" in wrong.log)
    if wrong.process.poll() is None:
        shown.append(wrong.post(key).body.decode())
        wrong.stop()
    else:
        assert wrong.wait() == 1
    assert "password" in wrong.log.lower()
    assert [text for text in [*shown, wrong.log] if password in text] == []
