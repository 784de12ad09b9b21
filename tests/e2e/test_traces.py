"""Spans, and the trace context that the API gets."""

import ssl
import time

import pytest
from collector import CLIENT, ERROR, SERVER, Collector, attributes, decode
from rig import free_port, new_key, until
from scrape import Scrape
from servers import certificate
from wire import HOST, head

TRACE, PARENT = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
SAMPLED, UNSAMPLED = f"00-{TRACE}-{PARENT}-01", f"00-{TRACE}-{PARENT}-00"

both_encodings = pytest.mark.parametrize("protocol", ["http/protobuf", "http/json"])


@pytest.fixture
def collector(start_api):
    return Collector(start_api())


@pytest.fixture
def traced(start, collector):
    """Start a gateway that traces. The variables are without their `OTEL_`."""

    def start_one(config="", **variables):
        return start(config, env=collector.env | {f"OTEL_{name}": str(value) for name, value in variables.items()})

    return start_one


def verdict(span):
    return tuple(attributes(span).get(f"idempotency.{name}") for name in ("status", "is_retry"))


@both_encodings
def test_a_request_continues_its_trace_and_the_call_is_its_child(traced, collector, api, key, protocol):
    semel = traced('[[route]]\npath = "/payments/*"', EXPORTER_OTLP_PROTOCOL=protocol)
    before = time.time_ns()
    semel.post(
        key, path="/payments/7", headers=[("traceparent", SAMPLED), ("tracestate", "a=1"), ("tracestate", "b=2")]
    )
    [request], [call] = collector.requests(1), collector.spans(CLIENT)

    assert (request.trace_id.hex(), request.parent_span_id.hex(), request.trace_state) == (TRACE, PARENT, "a=1,b=2")
    assert (call.trace_id, call.parent_span_id) == (request.trace_id, request.span_id)
    assert api.calls[0].headers.get_all("traceparent") == [f"00-{TRACE}-{call.span_id.hex()}-01"]
    assert api.calls[0].headers.get_all("tracestate") == ["a=1", "b=2"]
    assert before < request.start_time_unix_nano < call.start_time_unix_nano < call.end_time_unix_nano
    assert call.end_time_unix_nano < request.end_time_unix_nano < time.time_ns()
    assert (request.name, call.name, request.status.code, call.status.code) == ("POST /payments/*", "POST", 0, 0)
    answered = {"http.request.method": "POST", "http.response.status_code": 201}
    assert attributes(call) == answered | {"server.address": HOST, "server.port": api.port}
    assert attributes(request) == answered | {
        **{"http.route": "/payments/*", "url.path": "/payments/7", "url.scheme": "http"},
        **{"idempotency.key": key, "idempotency.is_retry": False, "idempotency.status": "executed"},
    }
    [export, *_] = collector.server.calls
    assert (export.path, export.headers["Content-Type"].endswith(protocol[5:])) == ("/v1/traces", True)


@pytest.mark.every_store
@both_encodings
def test_each_decision_has_its_status_and_a_retry_links_to_the_original(traced, collector, api, pool, key, protocol):
    semel = traced(EXPORTER_OTLP_PROTOCOL=protocol)
    api.hold()
    first = pool.submit(semel.post, key)
    until(lambda: api.runs)
    semel.post(key)
    api.gate.set()
    first.result()
    semel.post(key)
    semel.post(key, b"other")
    api.answer(500)
    semel.post("doubted")
    semel.post("doubted")

    spans = collector.requests(6)
    assert list(map(verdict, spans)) == [
        *(("executed", False), ("conflict_locked", True), ("cache_hit", True), ("payload_mismatch", True)),
        *(("in_doubt", False), ("in_doubt", True)),
    ]
    kept, doubted = ([(spans[at].trace_id, spans[at].span_id)] for at in (0, 4))
    links = [[(link.trace_id, link.span_id) for link in span.links] for span in spans]
    assert links == [[], kept, kept, kept, [], doubted]
    assert [span.status.code for span in spans] == [0, 0, 0, 0, ERROR, 0]
    assert len({span.trace_id for span in spans}) == 6
    assert [call.status.code for call in collector.spans(CLIENT)] == [0, ERROR]


def test_an_observed_route_tells_what_it_would_have_done(traced, collector, key):
    semel = traced('[defaults]\nmode = "observe"')
    semel.post(key)
    until(lambda: semel.post(key) and ("cache_hit", True) in map(verdict, collector.spans(SERVER)))
    assert all(attributes(span)["idempotency.observed"] for span in collector.spans(SERVER))


def test_a_job_stays_in_the_trace_of_its_request(traced, collector, api, key):
    assert (
        traced('[[route]]\npath = "/payments"\nmode = "async"').post(key, headers={"traceparent": SAMPLED}).status
        == 202
    )
    assert verdict(collector.requests(1)[0]) == ("executed", False)
    [sent] = until(lambda: api.calls)[0].headers.get_all("traceparent")
    assert sent.startswith(f"00-{TRACE}-") and sent != SAMPLED


def test_a_call_that_fails_says_why(traced, collector, api):
    semel = traced()
    api.script = lambda call: call.reset()
    semel.post(new_key())
    api.stop()
    semel.post(new_key())
    semel.get()
    spans = collector.requests(3)
    assert list(map(verdict, spans)) == [("in_doubt", False), (None, False), (None, None)]
    assert [attributes(span)["error.type"] for span in spans] == ["outcome-unknown", *["upstream-unreachable"] * 2]
    assert [span.status.code for span in spans + collector.spans(CLIENT)] == [ERROR] * 6
    assert "refused" in spans[1].status.message


def test_only_a_valid_traceparent_is_continued(traced, collector, api):
    invalid = [
        *([], [""], [SAMPLED, SAMPLED], [SAMPLED.upper()], [SAMPLED[:-1]], [f"{SAMPLED}-"], [f"ff{SAMPLED[2:]}"]),
        *([SAMPLED.replace(TRACE, "0" * 32)], [SAMPLED.replace(PARENT, "0" * 16)], [f"01{SAMPLED[2:]}x"]),
    ]
    semel = traced()
    for lines in [*invalid, [f"01-{TRACE}-{PARENT}-ff-more"]]:
        semel.get(headers=[("tracestate", "a=1"), *(("traceparent", line) for line in lines)])
    *fresh, later_version = collector.requests(len(invalid) + 1)
    for span, call in zip(fresh, api.calls[:-1], strict=True):
        assert (span.parent_span_id, span.trace_state, call.headers["tracestate"]) == (b"", "", None)
        [sent] = call.headers.get_all("traceparent")
        assert sent[3:35] == span.trace_id.hex() != TRACE
    assert later_version.trace_id.hex() == TRACE
    assert api.calls[-1].headers["traceparent"] == f"00-{TRACE}-{collector.spans(CLIENT)[-1].span_id.hex()}-03"


@both_encodings
def test_spans_hold_no_secret_and_any_text_stays_text(traced, collector, api, protocol):
    semel, key = traced(EXPORTER_OTLP_PROTOCOL=protocol), 'a"}\\' + "k" * 200
    api.answer(201, b"hunter2", {"Set-Cookie": "s=hunter2"})
    secrets = {"Authorization": "Bearer hunter2", "Cookie": "s=hunter2"}
    semel.post(key, b"hunter2", "/pay;jsessionid=hunter2?token=hunter2", secrets)
    semel.ask(head("MADEUP /@ HTTP/1.1", {"Host": "a"}).replace(b"@", b"\xff\xc3\xa9" + b"x" * 5000))
    guarded, odd = collector.requests(2)
    assert (attributes(guarded)["idempotency.key"], attributes(guarded)["url.path"]) == (key, "/pay")
    assert (odd.name, attributes(odd)["url.path"]) == ("HTTP", "/\ufffdé" + "x" * 1020)
    assert not any(b"hunter2" in call.body for call in collector.server.calls)


@pytest.mark.parametrize(
    ("variables", "warning"),
    [
        ({"EXPORTER_OTLP_ENDPOINT": ""}, None),
        ({"SDK_DISABLED": "TRUE"}, None),
        ({"TRACES_EXPORTER": "none"}, None),
        ({"EXPORTER_OTLP_PROTOCOL": "grpc"}, "does not speak gRPC"),
        ({"EXPORTER_OTLP_ENDPOINT": f"http://me:hunter2@{HOST}"}, "OTEL_EXPORTER_OTLP_ENDPOINT"),
        ({"EXPORTER_OTLP_HEADERS": "a=hunter2%0D%0Ab: c"}, "OTEL_EXPORTER_OTLP_HEADERS"),
        ({"EXPORTER_OTLP_ENDPOINT": f"https://{HOST}:1", "EXPORTER_OTLP_CERTIFICATE": "absent.pem"}, "absent.pem"),
    ],
)
def test_with_tracing_off_the_context_passes_and_is_stored(traced, collector, api, key, variables, warning):
    semel = traced(**variables)
    semel.post(key, headers={"traceparent": SAMPLED, "tracestate": "a=1"})
    semel.get(headers={"traceparent": "broken"})
    semel.get()
    semel.stop()
    assert [call.headers["traceparent"] for call in api.calls] == [SAMPLED, "broken", None]
    assert api.calls[0].headers["tracestate"] == "a=1"
    assert bytes.fromhex(TRACE + PARENT) in semel.stored_bytes()
    assert collector.server.calls == []
    assert warning in semel.logged("tracing is off") if warning else "tracing is" not in semel.log
    assert "hunter2" not in semel.log


@pytest.mark.parametrize(
    ("sampler", "argument", "sampled"),
    [
        ("", "", [True, True, False]),
        ("always_on", "", [True, True, True]),
        ("always_off", "", [False, False, False]),
        ("parentbased_always_off", "", [False, True, False]),
        ("parentbased_traceidratio", "0", [False, True, False]),
        ("traceidratio", "nan", [True, True, True]),
        ("xray", "0", [True, True, False]),
    ],
)
def test_samplers(traced, collector, api, sampler, argument, sampled):
    semel = traced(TRACES_SAMPLER=sampler, TRACES_SAMPLER_ARG=argument)
    for parent in (None, SAMPLED, UNSAMPLED):
        semel.get(headers={"traceparent": parent})
    semel.stop()
    assert [call.headers["traceparent"].endswith("-01") for call in api.calls] == sampled
    assert len(collector.spans(SERVER)) == len(collector.spans(CLIENT)) == sum(sampled)
    assert ("ignored OTEL_TRACES_SAMPLER" in semel.log) == (sampler == "xray" or argument == "nan")


def test_a_ratio_goes_by_the_trace_id(traced, collector):
    semel = traced(TRACES_SAMPLER="traceidratio", TRACES_SAMPLER_ARG=0.25)
    ids = [f"{'1' * 18}{digit:x}{'0' * 13}" for digit in range(16)]
    for each in ids:
        semel.get(headers={"traceparent": f"00-{each}-{PARENT}-00"})
    semel.stop()
    assert [span.trace_id.hex() for span in collector.spans(SERVER)] == ids[12:]


def test_the_exporter_follows_its_variables(traced, collector):
    semel = traced(
        EXPORTER_OTLP_PROTOCOL="grpc",
        EXPORTER_OTLP_TRACES_PROTOCOL="http/json",
        EXPORTER_OTLP_TRACES_ENDPOINT=f"{collector.server.url}/own?k=hunter2",
        EXPORTER_OTLP_HEADERS="Authorization=Basic%20hunter2==, x-team = a",
        EXPORTER_OTLP_COMPRESSION="gzip",
        SERVICE_NAME="edge",
        RESOURCE_ATTRIBUTES="service.name=other,region=eu%2Cwest",
        BSP_MAX_EXPORT_BATCH_SIZE=2,
        BSP_SCHEDULE_DELAY=3_600_000,
        BSP_MAX_QUEUE_SIZE="-1",
    )
    semel.get()
    collector.requests(1)
    [export] = collector.server.calls
    headers = [export.headers[name] for name in ("Authorization", "x-team", "Content-Encoding", "Content-Type")]
    assert (export.path, headers) == ("/own?k=hunter2", ["Basic hunter2==", "a", "gzip", "application/json"])
    resource = attributes(decode(export).resource_spans[0].resource)
    assert (resource["service.name"], resource["region"]) == ("edge", "eu,west")
    assert semel.logged("ignored OTEL_BSP_MAX_QUEUE_SIZE") and "hunter2" not in semel.log


def test_https_is_verified_and_can_ask_for_a_certificate(start, start_api):
    cert, private_key = certificate()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, private_key)
    tls.verify_mode = ssl.CERT_REQUIRED
    collector = Collector(start_api(tls=tls))
    env = collector.env | {"OTEL_EXPORTER_OTLP_ENDPOINT": f"{collector.server.url}/base/"}
    env |= {"OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE": str(cert), "OTEL_EXPORTER_OTLP_CLIENT_KEY": str(private_key)}
    wary = start(env=env | {"OTEL_BSP_EXPORT_TIMEOUT": "1000"})
    wary.get()
    assert wary.logged("spans cannot be delivered") and collector.server.calls == []
    start(env=env | {"OTEL_EXPORTER_OTLP_CERTIFICATE": str(cert)}).get()
    collector.requests(1)
    assert collector.server.calls[0].path == "/base/v1/traces"


def test_sigterm_sends_what_is_queued(traced, collector):
    semel = traced(BSP_SCHEDULE_DELAY=3_600_000)
    semel.get()
    assert collector.server.calls == []
    semel.stop()
    assert len(collector.spans(SERVER)) == 1


def test_a_batch_is_sent_again_only_if_the_collector_asks(traced, collector):
    statuses = iter([503, 429, 200, 400, 200])
    collector.server.script = lambda call: call.reply(next(statuses), b"")
    semel = traced(BSP_MAX_EXPORT_BATCH_SIZE=2, BSP_SCHEDULE_DELAY=3_600_000)
    for _ in range(3):
        semel.get()
    until(lambda: Scrape(semel)("spans_sent_total") == 4)
    bodies = [call.body for call in collector.server.calls]
    assert (len(set(bodies[:3])), len(set(bodies)), Scrape(semel)("spans_dropped_total")) == (1, 3, 2)
    assert "count=2" in semel.logged("spans were dropped")


def test_a_batch_is_not_sent_again_before_its_retry_after(traced, collector):
    collector.server.answer(429, b"", {"Retry-After": "3600"})
    semel = traced(BSP_MAX_EXPORT_BATCH_SIZE=2, BSP_SCHEDULE_DELAY=3_600_000)
    semel.get()
    until(lambda: Scrape(semel)("spans_dropped_total") == 2)
    assert collector.server.runs == 1


@pytest.mark.parametrize("fault", ["dead", "hanging"])
def test_a_failing_collector_holds_up_neither_requests_nor_the_end(traced, collector, fault):
    collector.server.script = lambda call: call.link.socket.settimeout(None) or call.link.socket.recv(1)
    url = collector.server.url if fault == "hanging" else f"http://{HOST}:{free_port()}"
    semel = traced(EXPORTER_OTLP_ENDPOINT=url, BSP_MAX_QUEUE_SIZE=10, EXPORTER_OTLP_TIMEOUT=0, BSP_EXPORT_TIMEOUT=0)
    assert [semel.post(new_key()).status for _ in range(50)] == [201] * 50
    until(lambda: Scrape(semel)("spans_dropped_total") == 90)
    semel.stop()
    assert semel.logged("spans were dropped")


def test_a_hanging_collector_is_given_up_on(traced, collector):
    collector.server.hold()
    semel = traced(EXPORTER_OTLP_TIMEOUT=50, BSP_EXPORT_TIMEOUT=300)
    semel.get()
    until(lambda: Scrape(semel)("spans_dropped_total") == 2)
