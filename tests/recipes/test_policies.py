import pytest
import wire
from rig import new_key, until

KEEP_4XX, KEEP_5XX = "policies/keep-4xx.toml", "policies/keep-5xx.toml"


def quicken(setting):
    """Only that one, since a short `lease` or `max_run` can also end a call that is merely slow."""
    return lambda settings: settings.replace(f'{setting} = "2m"', f'{setting} = "2s"')


@pytest.mark.parametrize(("file", "kept", "freed"), [(KEEP_4XX, 402, 500), (KEEP_5XX, 500, 402)])
def test_what_is_kept_and_what_is_freed(start, api, file, kept, freed):
    semel = start(file, api)
    for status, retry in ((kept, (kept, "HIT")), (freed, (201, "MISS"))):
        key = new_key()
        api.answer(status)
        assert semel.post(key).status == status
        api.answer(201)
        reply = semel.post(key)
        assert (reply.status, reply.cache) == retry


def test_uuid_keys_only(start, api):
    assert start(KEEP_5XX, api).post("order-17").problem == (400, "key-invalid")


def test_the_lock_ends_when_the_api_never_answers(start, api):
    semel, key = start(KEEP_4XX, api, quicken("max_run")), new_key()
    api.hold()
    assert semel.post(key).status == 502
    api.answer(201)
    assert (semel.settled(key).status, api.runs) == (201, 2)


@pytest.mark.parametrize("lapses", [False, True], ids=["held", "lapsed"])
def test_the_lock_outlives_a_crash_by_its_lease(start, api, lapses):
    semel, key = start(KEEP_4XX, api, quicken("lease") if lapses else str), new_key()
    api.hold()
    with semel.connect() as link:
        link.send(wire.post(key))
        until(lambda: api.runs)
        semel.crash_and_restart()
    api.answer(201)
    if lapses:
        assert (semel.settled(key).status, api.runs) == (201, 2)
    else:
        assert semel.post(key).problem == (409, "in-progress")
