"""An OTLP/HTTP collector that reads what it gets with OpenTelemetry's own schema."""

import base64
import gzip
import json
import re

import pytest
from rig import until

MISSING = "no opentelemetry-proto; ./dev test installs it"
service = pytest.importorskip("opentelemetry.proto.collector.trace.v1.trace_service_pb2", reason=MISSING)
json_format = pytest.importorskip("google.protobuf.json_format", reason=MISSING)

SERVER, CLIENT = 2, 3
ERROR = 2


def as_protobuf_json(members):
    """OTLP's JSON differs from protobuf's: ids are hex, choices are numbers, and names are only in camel case."""
    for name, value in members.items():
        assert "_" not in name
        if name in ("traceId", "spanId", "parentSpanId"):
            assert re.fullmatch("[0-9a-f]{16}|[0-9a-f]{32}", value)
            members[name] = base64.b64encode(bytes.fromhex(value)).decode()
        assert name not in ("kind", "code") or isinstance(value, int)
    return members


def decode(call):
    body = gzip.decompress(call.body) if call.headers["Content-Encoding"] == "gzip" else call.body
    request = service.ExportTraceServiceRequest()
    if call.headers["Content-Type"] == "application/json":
        return json_format.ParseDict(json.loads(body, object_hook=as_protobuf_json), request)
    assert call.headers["Content-Type"] == "application/x-protobuf"
    request.ParseFromString(body)
    request.DiscardUnknownFields()
    assert request.ByteSize() == len(body), "a field that the schema does not have"
    return request


def attributes(holder):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in holder.attributes}


class Collector:
    """`server` is a scripted API."""

    def __init__(self, server):
        self.server = server
        self.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url, "OTEL_BSP_SCHEDULE_DELAY": "5"}
        server.answer(200, b"")

    def spans(self, kind):
        """Those so far, in the order in which they began."""
        groups = (each for call in list(self.server.calls) for each in decode(call).resource_spans)
        spans = (span for group in groups for scope in group.scope_spans for span in scope.spans if span.kind == kind)
        return sorted(spans, key=lambda span: span.start_time_unix_nano)

    def requests(self, count):
        """Wait for the spans of this many requests."""
        until(lambda: len(self.spans(SERVER)) >= count)
        return self.spans(SERVER)
