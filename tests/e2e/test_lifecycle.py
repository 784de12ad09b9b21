"""Starting, draining, reloading and logging."""

import json
import re
import shutil
import signal
import socket
import time
from datetime import datetime

import pytest
from rig import new_key, until
from scripted_api import Call
from wire import HOST, PATIENCE, PAYMENT, post, request

PATIENT = {"SEMEL_DRAIN_TIMEOUT": "1h"}
REQUIRED = '[[route]]\npath = "/payments"\nrequire_key = true\n'


def refuses_connections(semel):
    try:
        semel.connect().close()
    except ConnectionError:
        return True
    return False


def on_every_thread(semel):
    return {semel.post(None).status for _ in range(4)}


def test_the_start_up_line_says_where_it_listens_forwards_and_stores(start, api, key):
    semel = start(store=None)
    line = semel.logged("is ready")
    for fact in (f"http://{HOST}:{semel.port}", api.url, str(semel.folder / "semel-data"), str(semel.admin_port)):
        assert fact in line
    assert (semel.folder / "semel-data").is_dir()
    assert "\x1b" not in semel.log


def test_port_zero_takes_a_free_port_and_says_which(start):
    semel = start(listen=f"{HOST}:0", threads=None)
    semel.port = int(re.search(r"listen=\S+:(\d+)", semel.logged("is ready"))[1])
    assert semel.get().status == 201


@pytest.mark.parametrize("flag", ["listen", "admin"])
def test_a_port_in_use_is_named(semel, prepare, flag):
    message = prepare().failed_start(**{flag: semel.flags[flag]})
    assert (semel.flags[flag] in message, "in use" in message) == (True, True)


def test_no_upstream_says_how_to_give_one(prepare):
    assert "--upstream" in prepare().failed_start(upstream=None)


def test_the_admin_listener_is_apart_from_the_api(semel, api):
    assert [semel.admin(path).status for path in ("/healthz", "/readyz", "/readyz?a=1")] == [200] * 3
    assert semel.admin("/healthz", "HEAD").status == 200
    assert (semel.admin("/payments").status // 100, api.runs) == (4, 0)
    assert semel.get("/healthz").status == 201


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
@pytest.mark.every_store
def test_a_polite_stop_finishes_running_requests(start, api, key, stop):
    semel = start(env=PATIENT)
    idle = semel.connect()
    idle.ask(request("GET", "/"))
    api.hold()
    running = [semel.connect().send(post(each)) for each in (key, None)]
    until(lambda: api.runs == 3)
    semel.process.send_signal(stop)
    assert idle.ends()
    until(lambda: refuses_connections(semel))
    assert (semel.admin("/readyz").status, semel.admin("/healthz").status) == (503, 200)
    api.gate.set()
    replies = [link.reply() for link in running]
    assert [reply.status for reply in replies] == [201, 201]
    for link in running:
        assert link.ends()
        link.close()
    assert semel.wait() == 0
    assert semel.start().post(key).body == replies[0].body


def test_a_drain_finishes_a_request_that_is_still_arriving(start, key):
    semel = start(env=PATIENT)
    with semel.connect() as link:
        assert link.ask(post(key, headers={"Expect": "100-continue"})[: -len(PAYMENT)]).status == 100
        semel.process.terminate()
        until(lambda: refuses_connections(semel))
        assert link.send(PAYMENT).reply().status == 201
    assert semel.wait() == 0


@pytest.mark.every_store
@pytest.mark.every_variant
def test_a_drain_stores_the_result_of_a_caller_that_has_left(start, api, key):
    semel = start('[defaults]\ntimeout = "500ms"', env=PATIENT)
    api.hold()
    assert semel.post(key).status == 504
    semel.process.terminate()
    until(lambda: refuses_connections(semel))
    api.gate.set()
    assert semel.wait() == 0
    assert (semel.start().post(key).cache, api.runs) == ("HIT", 1)


def test_requests_are_accepted_during_the_drain_delay(start, key):
    semel = start('drain_delay = "2s"')
    began = time.monotonic()
    semel.process.terminate()
    until(lambda: semel.admin("/readyz").status == 503)
    assert semel.post(key).status == 201
    assert semel.wait() == 0
    assert time.monotonic() - began > 1.99


@pytest.mark.every_store
def test_what_outlasts_the_drain_timeout_is_in_doubt(start, api, key):
    semel = start('[defaults]\nlease = "1s"', env={"SEMEL_DRAIN_TIMEOUT": "100ms"})
    api.hold()
    links = [semel.connect().send(post(each)) for each in (key, None)]
    until(lambda: api.runs == len(links))
    semel.stop()
    assert (semel.start().settled(key).problem, api.runs) == ((409, "outcome-unknown"), 2)


def test_open_websockets_and_unused_connections_do_not_hold_up_a_stop(start, api):
    semel = start('[limits]\nheader_timeout = "1h"', env=PATIENT)
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
    api.script = lambda call: call.begin(101, upgrade)
    unused, websocket = semel.connect(), semel.connect()
    assert websocket.ask(request("GET", "/", headers=upgrade)).status == 101
    semel.stop()
    assert (unused.ends(), websocket.ends()) == (True, True)


@pytest.mark.every_store
def test_a_reload_changes_routes_on_open_connections_and_spares_running_requests(start, start_api, api, key):
    semel, other = start("# empty"), start_api()
    api.hold()
    idle, running = semel.connect(), semel.connect().send(post(key))
    until(lambda: api.runs)
    assert "reloaded" in semel.reload(REQUIRED + f'upstream = "{other.url}"')
    until(lambda: on_every_thread(semel) == {400})
    assert idle.ask(post(None)).status == 400
    assert semel.post(key).problem == (409, "in-progress")
    api.gate.set()
    assert running.reply().body == semel.post(key).body
    assert (semel.post("new").status, other.calls[-1].headers["Idempotency-Key"]) == (201, "new")


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("[[route", "semel.toml:1"),
        ("\ntimeot = 1", "semel.toml:2"),
        ('namespace = "b"', "namespace"),
        ('[defaults]\nstore = "b"', "store"),
    ],
)
def test_a_bad_reload_leaves_the_old_routes_in_force(start, config, cause):
    semel = start(REQUIRED, store=None)
    line = semel.reload(config)
    assert ("failed" in line, cause in line) == (True, True)
    assert on_every_thread(semel) == {400}
    assert "reloaded" in semel.reload("")
    until(lambda: on_every_thread(semel) == {201})


def test_setting_caller_lets_no_earlier_key_run_again(start, api, key):
    semel = start("# empty")
    first = semel.post(key, headers={"X-Org": "a", "Authorization": "old"})
    assert "reloaded" in semel.reload(REQUIRED + 'caller = "header:X-Org"')
    until(lambda: on_every_thread(semel) == {400})
    runs = api.runs
    assert semel.post(key, headers={"X-Org": "a", "Authorization": "new"}).problem == (403, "caller-mismatch")
    assert semel.post(key, headers={"X-Org": "a", "Authorization": "old"}).body == first.body
    assert api.runs == runs


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('[defaults]\ncaller = "header:A"', '[defaults]\ncaller = "header:B"'),
        ('[[route]]\npath = "/a/*"\ncaller = "header:A"', "# none"),
        ('[[route]]\npath = "/a"\nstore = "own"', '[[route]]\npath = "/b"\nstore = "own"'),
    ],
)
def test_a_reload_that_would_lose_track_of_keys_is_refused(start, before, after):
    assert "can run again" in start(before).reload(after)


def test_a_reload_survives_a_missing_file_or_none_at_all(start):
    with_file, without = start(REQUIRED), start()
    with_file.config.unlink()
    assert "failed" in with_file.reload()
    without.reload()
    assert (on_every_thread(with_file), on_every_thread(without)) == ({400}, {201})


def test_a_reload_survives_the_loss_of_the_working_directory(start, tmp_path):
    semel = start(store=tmp_path / "elsewhere")
    shutil.rmtree(semel.folder)
    semel.reload()
    assert on_every_thread(semel) == {201}


def test_a_reload_during_the_start_waits_for_it(prepare):
    with socket.create_server((HOST, 0)) as silent_store:
        silent_store.settimeout(PATIENCE)
        semel = prepare(store=f"redis://{HOST}:{silent_store.getsockname()[1]}")
        semel.launch()
        with silent_store.accept()[0]:
            semel.process.send_signal(signal.SIGHUP)
            semel.logged("settings reloaded")
    assert semel.log.index("is ready") < semel.log.index("settings reloaded")


def test_reloads_under_load_lose_no_request(start, api, pool):
    semel = start(REQUIRED)

    def client():
        with semel.connect() as link:
            return {link.ask(post(new_key())).status for _ in range(100)}

    clients = [pool.submit(client) for _ in range(4)]
    until(lambda: semel.reload() and all(each.done() for each in clients))
    assert ([each.result() for each in clients], api.runs) == ([{201}] * 4, 400)


@pytest.mark.every_store
def test_json_logs_stay_json_whatever_a_client_sends(start, api):
    semel = start(log_format="json", log_level="debug")
    api.script = Call.hang_up
    semel.post('a"b\\c{}%s', path='/"\\\xff%0a{}')
    semel.ask(b"\xff\xfe /\xff HTTP/1.1\r\n\r\n")
    semel.stop()
    lines = [json.loads(line) for line in semel.lines]
    assert all(datetime.fromisoformat(line["time"]) and line["level"] and line["message"] for line in lines)
    assert any(line.get("key") == 'a"b\\c{}%s' and "doubt" in line["message"] for line in lines)


def test_by_default_only_trouble_is_logged(semel, api):
    semel.post("went-well")
    api.answer(500)
    semel.post("went-wrong")
    semel.stop()
    assert ("went-well" in semel.log, "went-wrong" in semel.log) == (False, True)


@pytest.mark.parametrize("log_format", ["text", "json"])
@pytest.mark.every_store
def test_credentials_are_neither_logged_nor_stored(start, store, api, log_format):
    config = '[[route]]\npath = "/named"\ncaller = ["header:X-Api-Key", "cookie:sid"]'
    semel = start(config, log_level="debug", log_format=log_format)
    secret = "hunter2-s3cr3t"
    headers = {"Authorization": f"Basic {secret}", "X-Api-Key": secret, "Cookie": f"sid={secret}"}
    for script in (lambda call: call.reply(headers={"Set-Cookie": f"sid={secret}"}), Call.hang_up):
        api.script = script
        for path in ("/payments", "/named"):
            key = new_key()
            for each, body in ((key, secret.encode()), (key, b"{}"), (None, b""), ("", b"")):
                semel.post(each, body, f"{path}?token={secret}", headers)
    semel.get(f"http://user:{secret}@shop.example/")
    semel.get(f"/a#access_token={secret}")
    semel.get(f"/a?token={secret} b")
    semel.stop()
    assert "/named" in semel.log
    assert b"/named" in store.stored_bytes(semel)
    assert secret.encode() not in store.stored_bytes(semel)
    assert [line for line in semel.lines if secret in line] == []
