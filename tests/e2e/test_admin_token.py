"""Where the admin token comes from, and who gets it."""

import os
import socket
import stat
from pathlib import Path

import pytest
from rig import ADMIN_TOKEN, free_port, run
from wire import HOST


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir(0o700)
    return tmp_path / "home"


@pytest.fixture
def unset(home):
    return {"SEMEL_ADMIN_TOKEN": None, "HOME": str(home)}


def token_file(semel):
    return Path(semel.logged("made an admin token").partition("file=")[2].strip())


def lists(address, env):
    return run("/", "keys", "list", "--json", "--admin", address, env=env).stdout == "[]\n"


def test_a_set_token_may_end_in_a_newline_and_leaves_no_file(start, home):
    semel = start(env={"SEMEL_ADMIN_TOKEN": ADMIN_TOKEN + "\r\n", "HOME": str(home)})
    assert (semel.api("/info").status, semel.cli("keys", "list").returncode) == (200, 0)
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("token", ["hunter2", "long enough but with spaces", "two-lines-0123456789\nsecond", "\n"])
def test_an_unfit_token_stops_the_start(prepare, token):
    said = prepare(env={"SEMEL_ADMIN_TOKEN": token}).failed_start()
    assert "SEMEL_ADMIN_TOKEN: expected 16" in said
    assert token == "\n" or token not in said


def test_a_wrong_token_is_named(semel):
    result = run("/", *semel.cli_words("keys", "list"), env={"SEMEL_ADMIN_TOKEN": "wrong-" * 5})
    assert (result.returncode, "refuses the token" in result.stderr) == (1, True)


def test_a_made_token_is_private_unlogged_and_removed(start, unset, home):
    semel = start(env=unset, log_level="debug")
    file = token_file(semel)
    token = file.read_text().strip()
    assert file.is_relative_to(home.resolve())
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]
    assert semel.cli("console").stdout == f"http://{HOST}:{semel.admin_port}/#token={token}\n"
    assert semel.cli("console", "--token").stdout == f"{token}\n"
    assert semel.admin("/api/info", headers={"Authorization": f"bearer {token}"}).status == 200
    semel.stop()
    assert (token in semel.log, file.exists()) == (False, False)


def test_each_gateway_is_found_by_any_spelling_of_its_address(prepare, unset):
    local, everywhere = prepare(env=unset), prepare(env=unset)
    everywhere.flags["admin"] = f":{everywhere.admin_port}"
    for semel in (local.start(), everywhere.start()):
        for host in (HOST, "localhost", "", "0.0.0.0", "127.1", f"http://{HOST}"):
            assert lists(f"{host}:{semel.admin_port}", unset), host
        assert run("/", "keys", "list", env=unset | {"SEMEL_ADMIN": f":{semel.admin_port}"}).returncode == 0
    assert lists(f"127.0.0.2:{everywhere.admin_port}", unset)
    assert token_file(local).read_text() != token_file(everywhere).read_text()


@pytest.mark.parametrize("trouble", ["no home", "no directory", "open to others", "open above", "another's"])
def test_without_a_safe_home_the_token_goes_elsewhere(start, unset, home, trouble):
    if trouble == "no home":
        unset["HOME"] = None
    elif trouble == "no directory":
        (home / ".local").touch()
    elif trouble == "open to others":
        (home / ".local/state/semel").mkdir(parents=True)
        (home / ".local/state/semel").chmod(0o755)
    elif trouble == "open above":
        home.chmod(0o777)
    elif os.geteuid() == 0:
        os.chown(home, 12345, 12345)
    else:
        home.chmod(0o500)
    semel = start(env=unset)
    assert token_file(semel).parent.name == f"semel-{os.geteuid()}"
    assert list(home.rglob("*.token")) == []
    assert lists(f"{HOST}:{semel.admin_port}", unset | {"HOME": str(home)})


def test_a_file_that_others_could_have_replaced_is_not_used(start, unset, home):
    semel = start(env=unset)
    (home / ".local").chmod(0o777)
    assert not lists(f"{HOST}:{semel.admin_port}", unset)


def test_a_made_token_goes_to_no_other_server(start, start_api, unset):
    semel = start(env=unset)
    beside = start_api(host="127.0.0.2", port=semel.admin_port)
    assert not lists(f"127.0.0.2:{semel.admin_port}", unset)
    semel.kill()
    successor = start_api(port=semel.admin_port)
    assert not lists(f"{HOST}:{semel.admin_port}", unset)
    assert (beside.runs, successor.runs) == (0, 0)


def test_a_file_left_by_a_kill_does_not_hide_the_next(start, unset):
    semel = start(env=unset)
    semel.kill()
    semel.flags["admin"] = f":{semel.admin_port}"
    semel.start()
    assert lists(f"{HOST}:{semel.admin_port}", unset)


def test_a_listener_for_both_families_is_found_by_ipv4(prepare, unset):
    if not socket.has_dualstack_ipv6():
        pytest.skip("no IPv6")
    semel = prepare(env=unset)
    semel.flags["admin"] = f"[::]:{semel.admin_port}"
    assert lists(f"{HOST}:{semel.start().admin_port}", unset)


def test_a_wrong_address_is_named(api):
    closed = run("/", "keys", "list", "--admin", f"{HOST}:{free_port()}")
    other = run("/", "keys", "list", "--admin", api.url)
    assert (closed.returncode, "no answer from the admin listener" in closed.stderr) == (1, True)
    assert (other.returncode, "is not Semel's admin listener" in other.stderr) == (1, True)
