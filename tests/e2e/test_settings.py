"""The command line, the settings file and the environment."""

import codecs
import re

import pytest
from rig import run

EXAMPLE = """upstream = "http://127.0.0.1:3000"

[defaults]                      # any route setting, for every path
caller = "header:X-Api-Key"

[[route]]                       # first match wins; * is one segment, ** is the rest
path = "/api/v1/payments/*/refund"
require_key = true
ttl = "72h"
"""
ROUTE = '[[route]]\npath = "/a"\n'


@pytest.fixture
def check(tmp_path):
    def check_one(text, *flags, env=None):
        (tmp_path / "semel.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return run(tmp_path, "check", "semel.toml", *flags, env=env)

    return check_one


def assert_refused(result, *words):
    assert result.returncode == 1
    assert [word for word in words if word not in result.stderr] == [], result.stderr


def test_help_and_version(tmp_path):
    top, serve, version = (run(tmp_path, *words) for words in (["--help"], ["serve", "--help"], ["--version"]))
    assert [result.returncode for result in (top, serve, version)] == [0, 0, 0]
    assert all(word in top.stdout for word in ("serve", "check", "--upstream"))
    assert all(f"--{flag}" in serve.stdout for flag in ("upstream", "listen", "admin", "store", "config", "threads"))
    assert re.fullmatch(r"semel \d+\.\d+\.\d+\S*\n", version.stdout)


@pytest.mark.parametrize(
    ("words", "named"),
    [([], "serve"), (["srve"], "srve"), (["serve", "--upsteam=x"], "--upsteam"), (["check"], "FILE")],
)
def test_a_mistake_on_the_command_line_is_named(tmp_path, words, named):
    result = run(tmp_path, *words)
    assert (result.returncode != 0, named in result.stderr) == (True, True)


def test_check_accepts_a_good_file_shows_the_defaults_and_touches_nothing(check, tmp_path):
    result = check(EXAMPLE)
    assert (result.returncode, result.stderr) == (0, "")
    assert ("127.0.0.1:8080" in result.stdout, str(tmp_path / "semel-data") in result.stdout) == (True, True)
    assert [path.name for path in tmp_path.iterdir()] == ["semel.toml"]


def test_every_setting_with_its_default_is_accepted(check):
    result = check("""
        store = "./semel-data"
        namespace = "semel"
        store_timeout = "2s"
        drain_delay = "0s"
        drain_timeout = "25s"
        trusted_proxies = []
        [defaults]
        methods = ["POST", "PATCH"]
        key = ["header:Idempotency-Key", "header:X-Idempotency-Key"]
        require_key = false
        key_format = "any"
        forward_key = true
        credentials = []
        ttl = "24h"
        doubt_ttl = "30d"
        fingerprint = "semantic"
        ignore = []
        mismatch_status = 400
        wait = "0s"
        timeout = "60s"
        max_run = "15m"
        lease = "30000ms"
        outcomes = {}
        on_doubt = "hold"
        keep_response = true
        replay_cookies = false
        on_store_down = "refuse"
        max_request = "32MiB"
        max_response = "4MiB"
        mode = "sync"
    """)
    assert (result.returncode, result.stderr) == (0, "")


# A file whose last line is wrong, and words of the cause and the fix.
MISTAKES = [
    ('upsteam = "http://127.0.0.1:3000"', ["upsteam", '"upstream"']),
    (ROUTE + "requre_key = true", ["requre_key", '"require_key"']),
    ('[tls]\ncrt = "a"', ["crt", "cert"]),
    ("[default]", ['"defaults"']),
    ("[[routes]]", ['"route"']),
    ("[route]", ["[[route]]"]),
    ("\n[[route]]", ["no path"]),
    ('ttl = "1h"', ["ttl", "[defaults]"]),
    (ROUTE + 'listen = "127.0.0.1:1"', ["listen", "top-level"]),
    ('[defaults]\npath = "/a"', ["[[route]]"]),
    (ROUTE + "ttl = 24h", ["quotes"]),
    (ROUTE + "ttl = \u201c24h\u201d", ["straight quotes"]),
    (ROUTE + 'path = "/b"', ["once"]),
    *((ROUTE + f"ttl = {value}", ["ttl", '"30s"']) for value in ("24", '"24 hours"', '"-1s"', '""', '"1w"')),
    (ROUTE + 'ttl = "99999999999999999999d"', ["ttl", "at most"]),
    (ROUTE + 'lease = "0s"', ["lease", "at least"]),
    (ROUTE + 'require_key = "yes"', ["true or false"]),
    (ROUTE + 'fingerprint = "strict"', ["semantic", "bytes", "none"]),
    (ROUTE + 'key = ["Idempotency-Key"]', ["header:NAME"]),
    (ROUTE + 'key = ["json:id"]', ["json:/"]),
    (ROUTE + "key = []", ["methods = []"]),
    (ROUTE + 'caller = "query:user"', ["header:NAME"]),
    (ROUTE + 'caller = "jwt:"', ["jwt:CLAIM"]),
    (ROUTE + 'caller = "jwt:sub"', ["caller", "[jwt]", "jwks"]),
    ('[jwt]\nissuer = "a"', ["jwks"]),
    ('[jwt]\njwks = "absent.json"', ["absent.json", "No such file"]),
    ('[jwt]\njwks = "ftp://a/keys"', ["https://"]),
    ('[jwt]\njwks = "https://a/keys"\nissuer = ""', ["issuer"]),
    (ROUTE + 'ignore = ["meta.at"]', ["JSON pointer"]),
    (ROUTE + 'methods = ["POST, PUT"]', ["list of methods"]),
    *(
        (ROUTE + f'reconcile = "{url}"', ["reconcile", "URL"])
        for url in ("a:1/b", "ftp://a/b", "//a/b", "/a b", "/a#b")
    ),
    (ROUTE + 'reconcile_token = "a\\nb"', ["reconcile_token", "one line"]),
    *((ROUTE + f'max_doubts = "{rate}"', ["max_doubts", '"20/10s"']) for rate in ("20", "0/1s", "-1/1s", "a/1s", "2/")),
    *((ROUTE + f"max_doubts = {rate}", ["max_doubts"]) for rate in ("20", '"20/10"', '"20/0s"', '"20/soon"')),
    (ROUTE + 'mode = "watch"', ["sync", "observe"]),
    (ROUTE + "mismatch_status = 200", ["400"]),
    (ROUTE + 'max_request = "lots"', ["MiB"]),
    (ROUTE + 'outcomes = { "402" = "store" }', ["keep", "release", "doubt"]),
    (ROUTE + 'outcomes = { "40x" = "keep" }', ["40x", "5xx"]),
    *((f'[[route]]\npath = "{path}"', ["path", "*"]) for path in ("pay", "/pay/:id", "/pay/{id}", "/pay*", "/**/a")),
    *((f'upstream = "{url}"', ["http://"]) for url in ("localhost:3000", "ftp://a", "http://a:99999", "http://")),
    ('upstream = "http://a/api"', ["path"]),
    ('listen = "8080"', ["127.0.0.1:8080"]),
    ("threads = 0", ["threads", "from 1"]),
    ('trusted_proxies = ["10.0.0.0/33"]', ["10.0.0.0/8"]),
    ('[tls]\ncert = "a.pem"', ["tls.key"]),
    ('[cors]\norigins = ["shop.example"]', ["https://"]),
    ('[cors]\ncredentials = true\norigins = ["*"]', ["credentials"]),
    ('store = "mysql://db"', ["directory"]),
    ('namespace = "${NOT_SET_ANYWHERE}"', ["NOT_SET_ANYWHERE", "not set"]),
]


@pytest.mark.parametrize(("text", "words"), MISTAKES, ids=[text.splitlines()[-1] for text, _ in MISTAKES])
def test_a_mistake_gets_file_line_cause_and_fix(check, text, words):
    assert_refused(check(text + "\n"), f"semel.toml:{len(text.splitlines())}:", *words)


def test_one_run_shows_all_mistakes(check):
    assert_refused(check('threads = 0\n[defaults]\nttl = "x"\nwat = 1'), "semel.toml:1", "semel.toml:3", "semel.toml:4")


def test_serve_uses_the_same_loader(prepare):
    semel = prepare(ROUTE + "requre_key = true")
    assert semel.failed_start() == run(semel.folder, "check", semel.config).stderr
    assert not semel.store.exists()


def test_a_route_that_never_applies_gets_a_warning(check):
    result = check('[[route]]\npath = "/**"\n' + ROUTE)
    assert (result.returncode, "semel.toml:3" in result.stderr) == (0, True)


@pytest.mark.parametrize("host", ["a%3Ab", "a%2Fb", "a%40b", "a%0Ab"])
def test_an_escape_in_a_host_is_refused(check, host):
    assert_refused(check(f'{ROUTE}reconcile = "http://{host}/ask"\n'), "semel.toml:3", "reconcile")
    assert_refused(check(f'{ROUTE}upstream = "http://{host}"\n'), "semel.toml:3", "upstream")
    assert_refused(check(f'store = "redis://{host}"\n'), "semel.toml:1", "expected a host")
    assert_refused(check(f'queue = "kafka://{host}/jobs"\n'), "semel.toml:1", "expected a host")


def test_a_variable_for_a_route_setting_is_not_ignored_in_silence(check):
    assert "SEMEL_TTL: is ignored" in check(ROUTE, env={"SEMEL_TTL": "72h"}).stderr
    used = check(ROUTE + 'ttl = "${SEMEL_TTL}"\n', env={"SEMEL_TTL": "72h", "SEMEL_STORE": "data"})
    assert (used.returncode, "is ignored" in used.stderr) == (0, False)


@pytest.mark.parametrize("name", ["missing.toml", "."])
def test_a_file_that_cannot_be_read(tmp_path, name):
    assert_refused(run(tmp_path, "check", name), name, "cannot be read")


def test_files_from_windows(check):
    windows = codecs.BOM_UTF8 + EXAMPLE.replace("\n", "\r\n").encode()
    assert check(windows).stdout == check(EXAMPLE).stdout != ""
    assert_refused(check(windows + b"wat = 1\r\n"), "semel.toml:10:")
    for encoding in ("utf-16", "utf-16-be"):
        assert_refused(check(EXAMPLE.encode(encoding)), "semel.toml", "UTF-8")
    assert_refused(check("\n# caf\xe9 au lait\n".encode("latin-1")), "semel.toml:2:", "UTF-8")


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 100_000,
        "a." * 100_000 + "a = 1",
        "a = " + "{a=" * 100_000,
        '"#".' + '",".' * 100_000 + "a = 1",
        "a = ['''x'''', {" + "a." * 100_000 + "a = 1}]",
        "a = " + ("{b = 1, " + "a." * 60 + "a = ") * 250 + "1" + "}" * 250,
    ],
    ids=range(6),
)
def test_endless_nesting_is_an_error_and_no_crash(check, text):
    assert_refused(check(text), "semel.toml:1:")


def test_passwords_are_not_quoted_in_messages(check):
    for text in ('upstream = "http://me:hunter2@a"', 'store = "redis://:hunter2@"', 'store = ["redis://:hunter2@a"]'):
        result = check(text)
        assert (result.returncode, "hunter2" in result.stderr) == (1, False)
    result = check("", env={"SEMEL_SECRET": "hunter2"})
    assert_refused(result, "SEMEL_SECRET", "64 hex digits")
    assert "hunter2" not in result.stderr
    assert check("", env={"SEMEL_SECRET": "5e" * 32}).returncode == 0


def test_a_mistake_in_a_flag_or_a_variable_names_it(check):
    assert_refused(check("", "--threads=many"), "--threads", "many")
    assert_refused(check("", env={"SEMEL_STORE_TIMEOUT": "2"}), "SEMEL_STORE_TIMEOUT", '"30s"')


def test_flags_beat_variables_which_beat_the_file(start, start_api):
    apis = [start_api() for _ in range(3)]
    config, variable = f'upstream = "{apis[0].url}"', {"SEMEL_UPSTREAM": apis[1].url}
    start(config, upstream=None).get("/file")
    start(config, upstream=None, env=variable).get("/variable")
    start(config, upstream=apis[2].url, env=variable).get("/flag")
    assert [[call.path for call in api.calls] for api in apis] == [["/file"], ["/variable"], ["/flag"]]


def test_variables_alone_are_enough(prepare):
    semel = prepare("[defaults]\nrequire_key = true")
    semel.env |= {f"SEMEL_{name.upper()}": str(value) for name, value in semel.flags.items()}
    semel.flags = {}
    assert semel.start().post(None).problem == (400, "key-missing")
    assert semel.store.is_dir()


def test_strings_read_the_environment(start, api):
    config = '# ${UNSET}\nupstream = "http://${API_HOST}:${API_PORT}"\n[defaults]\nkey = ["header:${KEY_NAME}"]'
    semel = start(config, upstream=None, env={"API_HOST": "127.0.0.1", "API_PORT": str(api.port), "KEY_NAME": "X-Once"})
    assert semel.post(None, headers={"X-Once": "1"}).cache == "MISS"


def test_a_variable_is_text_and_is_not_read_again(check):
    result = check('store = "${PLACE}"', env={"PLACE": 'a"${HOME}'})
    assert (result.returncode, 'a"${HOME}' in result.stdout) == (0, True)


@pytest.mark.parametrize("token", ["hunter2\\nmore", "hunter2\u00e9"])
def test_a_bad_reconcile_token_is_not_quoted(check, token):
    result = check(ROUTE + f'reconcile_token = "{token}"')
    assert_refused(result, "reconcile_token", "one line")
    assert "hunter2" not in result.stderr
