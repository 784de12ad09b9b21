"""The embedded store when things go wrong, and the other places for keys."""

import os
import random
import shutil

import pytest
from rig import new_key, until
from scripted_api import Call
from wire import KIB, LAST_CHUNK, MIB, post

DOWN = (503, "store-unavailable")
BLOCK = 4 * KIB


def freeze_disk(semel):
    """No file of the store can grow beyond the largest."""
    semel.limit_file_size(max(semel.store_sizes()))


def fill_disk(semel, api):
    """Store answers until a key is refused, and return the last that was taken."""
    freeze_disk(semel)
    api.answer(201, bytes(32 * KIB))
    keys = []
    until(lambda: keys.append(new_key()) or semel.post(keys[-1], path="/filler").problem == DOWN)
    api.script = Call.reply
    return keys[-2]


def on_store_down(value):
    return f'[[route]]\npath = "/payments"\non_store_down = "{value}"'


def test_a_second_process_is_refused(semel, prepare, api, key):
    semel.post(key)
    message = prepare(store=semel.store).failed_start()
    assert (str(semel.store) in message, "another process" in message) == (True, True)
    assert (semel.post(key).cache, semel.post(new_key()).status) == ("HIT", 201)
    semel.crash_and_restart()
    assert (semel.post(key).cache, api.runs) == ("HIT", 2)


def test_a_store_is_private_and_made_where_it_is_missing(prepare):
    semel = prepare(store="a b/c/d").start()
    assert (semel.folder / "a b/c/d").stat().st_mode & 0o077 == 0


def test_a_store_that_cannot_be_made_is_named(prepare):
    semel = prepare()
    semel.store.write_text("a file")
    assert str(semel.store) in semel.failed_start()


def test_a_full_disk_refuses_new_keys_serves_replays_and_heals(semel, api, key):
    api.hold()
    running = semel.connect().send(post("running"))
    until(lambda: api.runs)
    last = fill_disk(semel, api)
    runs = api.runs
    assert (semel.post(key).problem, api.runs) == (DOWN, runs)
    assert semel.logged("disk is full")
    assert semel.post(last, path="/filler").cache == "HIT"
    assert (semel.get().status, semel.admin("/readyz").status) == (201, 200)
    api.gate.set()
    result = running.reply().body
    assert semel.post("running").body == result

    semel.limit_file_size(None)
    until(lambda: semel.post(key).status == 201)
    semel.crash_and_restart()
    assert (semel.post(key).cache, semel.post("running").body, api.runs) == ("HIT", result, runs + 2)


def test_local_guards_in_memory_while_the_store_is_down(start, api, key):
    semel = start(on_store_down("local"))
    before = semel.post("before")
    fill_disk(semel, api)
    first = semel.post(key)
    assert (first.status, semel.post(key).body, semel.post("before").body) == (201, first.body, before.body)
    assert semel.post(key, b"{}").problem == (400, "payload-mismatch")
    assert semel.logged("in memory")
    semel.limit_file_size(None)
    until(lambda: semel.post(new_key(), path="/filler").status == 201)
    assert {semel.post(key).body for _ in range(4)} == {first.body}


def test_pass_forwards_unguarded_while_the_store_is_down(start, api, key):
    semel = start(on_store_down("pass"))
    before = semel.post("before")
    fill_disk(semel, api)
    first, second = semel.post(key), semel.post(key)
    assert (first.status, second.status, first.body != second.body) == (201, 201, True)
    assert (api.calls[-1].body, semel.post("before").body) == (api.calls[0].body, before.body)
    assert semel.logged("unguarded")


@pytest.mark.parametrize("chunked", [False, True])
def test_the_end_of_an_answer_waits_until_it_is_stored(start, api, key, chunked):
    semel = start('store_timeout = "1h"')
    semel.post("earlier")
    freeze_disk(semel)
    body = b"x" * (max(semel.store_sizes()) + 1)
    api.answer(200, [body] if chunked else body)
    link = semel.connect().send(post(key))
    reply = link.reply_head()
    semel.logged("disk is full")
    link.receive_until_silent(0.3)
    assert not link.unread.endswith(LAST_CHUNK) if chunked else len(link.unread) < len(body)
    retry = semel.connect().send(post(key))
    assert retry.silent(0.2) or retry.reply().cache == "PENDING"
    assert semel.post("earlier").cache == "HIT"

    semel.limit_file_size(None)
    assert link.read_body(reply.headers) == body
    semel.crash_and_restart()
    assert semel.post(key).body == body


def test_a_result_that_cannot_be_stored_yet_is_delivered_and_stored_later(semel, api, key):
    freeze_disk(semel)
    body = b"x" * (max(semel.store_sizes()) + 1)
    api.answer(200, body)
    assert semel.post(key).body == body
    assert semel.post(key).problem in (DOWN, (409, "in-progress"))
    semel.limit_file_size(None)
    until(lambda: semel.post(key).cache == "HIT")
    semel.crash_and_restart()
    assert (semel.post(key).body == body, api.runs) == (True, 1)


def test_after_a_failed_write_nothing_runs_twice(start, api):
    semel = start('[defaults]\nlease = "2s"')
    done = semel.post("done")
    api.hold()
    running = semel.connect().send(post("running"))
    until(lambda: api.runs == 2)
    semel.limit_file_size(0)
    assert semel.post("refused").problem == DOWN
    api.gate.set()
    assert running.reply().status == 201
    assert semel.post("done").body == done.body
    semel.stop()
    semel.start()
    assert (semel.post("done").body, api.runs) == (done.body, 2)
    assert semel.settled("running").problem == (409, "outcome-unknown")
    assert (semel.post("refused").status, api.runs) == (201, 3)


def overwrite(path, at, data):
    with path.open("r+b") as file:
        file.seek(at)
        file.write(data)


def block_of(at):
    return at // BLOCK * BLOCK


DAMAGE = {
    "flipped byte": lambda path, at: overwrite(path, at, bytes([path.read_bytes()[at] ^ 1])),
    "bad length": lambda path, at: overwrite(path, block_of(at) + 24, b"\xff" * 4),
    "zeroed block": lambda path, at: overwrite(path, block_of(at), bytes(BLOCK)),
    "truncated": lambda path, at: os.truncate(path, block_of(at)),
    "emptied": lambda path, _: os.truncate(path, 0),
    "deleted": lambda path, _: path.unlink(),
}


def journal_with(semel, keys):
    for key in keys:
        assert semel.post(key).status == 201
    semel.kill()
    return next(path for path in semel.store.glob("journal*") if keys[0].encode() in path.read_bytes())


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("victim", [0, 2, 4], ids=["first", "middle", "last"])
def test_a_damaged_journal_stops_the_start(semel, damage, victim):
    keys = [new_key() for _ in range(5)]
    journal = journal_with(semel, keys)
    whole = journal.read_bytes()
    DAMAGE[damage](journal, whole.rindex(keys[victim].encode()))
    for _ in range(2):  # A failed start must not cover the damage up.
        message = semel.failed_start()
        assert (str(semel.store) in message, "damaged" in message) == (True, True)
    journal.write_bytes(whole)
    semel.start()
    assert [semel.post(key).cache for key in keys] == ["HIT"] * 5


def test_a_torn_tail_is_tolerated(semel, key):
    journal = journal_with(semel, [key])
    whole = journal.read_bytes()
    last = block_of(whole.rindex(key.encode()))
    overwrite(journal, last + BLOCK, whole[last : last + 16] + b"\x7f" * 100)
    assert semel.start().post("later").status == 201
    semel.crash_and_restart()
    assert (semel.post(key).cache, semel.post("later").cache) == ("HIT", "HIT")


@pytest.mark.parametrize("name", ["FORMAT", "rows", "rows/CURRENT"])
def test_a_missing_part_stops_the_start(semel, key, name):
    journal_with(semel, [key])
    (shutil.rmtree if name == "rows" else os.unlink)(semel.store / name)
    assert ["damaged" in semel.failed_start() for _ in range(2)] == [True, True]


def test_a_newer_format_stops_the_start_and_is_left_untouched(semel, key):
    journal_with(semel, [key])
    marker = semel.store / "FORMAT"
    marker.write_text(marker.read_text().replace("semel-store 1", "semel-store 999"))
    before = semel.stored_bytes()
    message = semel.failed_start()
    assert ("newer" in message, "Upgrade" in message, semel.stored_bytes() == before) == (True, True, True)


def test_expired_rows_give_their_disk_back_and_the_others_stay(start, api):
    semel = start('store_timeout = "30s"\n[[route]]\npath = "/brief"\nttl = "4s"')
    kept = semel.post("kept")
    api.answer(500)
    semel.post("doubt", path="/brief")
    api.answer(201, random.Random(1).randbytes(MIB))
    sizes = []
    for _ in range(40):
        assert semel.post(new_key(), path="/brief").status == 201
        sizes.append(sum(semel.store_sizes()))
    assert max(sizes) > 10 * MIB
    until(lambda: sum(semel.store_sizes()) < 5 * MIB, 60)
    semel.crash_and_restart()
    assert (semel.post("kept").body, semel.post("doubt", path="/brief").problem) == (
        kept.body,
        (409, "outcome-unknown"),
    )


def test_a_damaged_table_is_never_taken_for_a_new_key(start, api, key):
    semel = start('store_timeout = "30s"')
    semel.post(key)
    api.answer(201, bytes(MIB))
    for _ in range(36):
        semel.post(new_key())
    table = until(lambda: next(semel.store.glob("rows/*.sst"), None))
    semel.stop()
    DAMAGE["flipped byte"](table, table.read_bytes().index(key.encode()))
    semel.launch()
    until(lambda: semel.process.poll() is not None or "is ready" in semel.log.partition("stopped")[2])
    if semel.process.poll() is None:
        assert semel.post(key).problem in (DOWN, (201, None))
    else:
        assert (semel.wait(), "damaged" in semel.log) == (1, True)
    assert api.runs == 37


def test_the_memory_store_warns_writes_nothing_and_forgets(start, key):
    semel = start(store="memory://")
    assert [semel.post(key).cache for _ in range(3)] == ["MISS", "HIT", "HIT"]
    assert semel.logged("restart forgets")
    assert list(semel.folder.iterdir()) == [semel.config]
    semel.crash_and_restart()
    assert semel.post(key).cache == "MISS"


def test_a_route_can_have_its_own_store(start, key):
    stores = {"/own": "own", "/same": "./own/", "/volatile": "memory://"}
    semel = start("".join(f'[[route]]\npath = "{path}"\nstore = "{store}"\n' for path, store in stores.items()))
    paths = [*stores, "/default"]
    assert [semel.post(key, path=path).cache for path in paths] == ["MISS"] * 4
    semel.kill()
    shutil.rmtree(semel.store)
    semel.start()
    assert [semel.post(key, path=path).cache for path in paths] == ["HIT", "HIT", "MISS", "MISS"]


def test_namespaces_keep_users_of_one_store_apart(prepare, key):
    semel, caches = prepare(), []
    for namespace in (None, "other", "semel"):
        semel.env["SEMEL_NAMESPACE"] = namespace
        caches.append(semel.start().post(key).cache)
        semel.stop()
    assert caches == ["MISS", "MISS", "HIT"]
