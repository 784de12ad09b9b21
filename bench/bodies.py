"""The scenario for large bodies: the time of a whole request, and the speed of the fingerprint alone."""

import json
import random
import statistics
import time
import uuid
from collections import defaultdict

import client
from contenders import CONTENDERS
from machine import GATEWAY_CORE
from process import output_of, pinned
from report import progress, table
from rig import Rig
from session import Session

SIZES = {"16 KiB": 16 * 2**10, "1 MiB": 2**20, "30 MiB": 30 * 2**20}
REQUESTS_PER_ROUND = {"16 KiB": 100, "1 MiB": 20, "30 MiB": 3}
BOUNDARY = "bench-7d1c40e2b9a6"
# Linear work still slows down once a body no longer fits in the processor's caches. Quadratic work would show 30.
MOST_GROWTH_PER_BYTE = 2


def bodies(session: Session) -> None:
    _through_gateway(session)
    _fingerprints(session)


def _json(size: int) -> bytes:
    line = '{"sku":"item-%07d","quantity":3,"price":19.95,"tags":["lamp","desk"],"gift":false,"note":null}'
    count = (size - len("[]")) // (len(line % 0) + len(","))
    return f"[{','.join(line % index for index in range(count))}]".encode().ljust(size)


def _multipart(size: int) -> bytes:
    head = (
        f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="purpose"\r\n\r\ninvoice\r\n'
        f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="scan.bin"\r\n'
        "Content-Type: application/octet-stream\r\n\r\n"
    ).encode()
    tail = f"\r\n--{BOUNDARY}--\r\n".encode()
    return head + _binary(size - len(head) - len(tail)) + tail


def _binary(size: int) -> bytes:
    return random.Random(size).randbytes(size)


KINDS = {
    "JSON": (_json, "application/json"),
    "Multipart": (_multipart, f"multipart/form-data; boundary={BOUNDARY}"),
    "Binary": (_binary, "application/octet-stream"),
}


def _through_gateway(session: Session) -> None:
    times_ms: dict[str, dict[str, float]] = defaultdict(dict)
    with CONTENDERS["semel"].running(session.programs) as rig:
        for label, size in SIZES.items():
            progress(f"Bodies of {label}")
            count = REQUESTS_PER_ROUND[label] * session.rounds
            for kind, (make, content_type) in KINDS.items():
                times_ms[kind][label] = _median_ms(rig, rig.port, make(size), content_type, count)
            make, content_type = KINDS["Binary"]
            times_ms["Straight to the API"][label] = _median_ms(rig, rig.api_port, make(size), content_type, count)

    rows = [[kind, *(f"{ms:,.2f}" for ms in by_size.values())] for kind, by_size in times_ms.items()]
    table("Bodies: median ms for a first execution", ["Body", *SIZES], rows)
    for kind in KINDS:
        growth = times_ms[kind]["30 MiB"] / 30 / times_ms[kind]["1 MiB"]
        target = f"linear: a byte of 30 MiB takes at most {MOST_GROWTH_PER_BYTE}x a byte of 1 MiB"
        session.verdicts.target(f"{kind} bodies", target, f"{growth:.2f}x", growth <= MOST_GROWTH_PER_BYTE)


def _median_ms(rig: Rig, port: int, body: bytes, content_type: str, count: int) -> float:
    times = []
    with rig.expecting_executions(count), client.connect(port) as connection:
        for _ in range(count):
            request = client.request(str(uuid.uuid4()), body, content_type)
            started = time.perf_counter()
            connection.sendall(request)
            client.receive(connection)
            times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def _fingerprints(session: Session) -> None:
    progress("Fingerprints")
    output = output_of(pinned(GATEWAY_CORE, [session.programs / "bench-fingerprint"]), "bench-fingerprint")
    speeds: dict[str, dict[str, float]] = defaultdict(dict)
    for result in map(json.loads, output.splitlines()):
        speeds[result["kind"]][_nearest_size(result["bytes"])] = result["mb_per_s"]

    rows = []
    for kind, speed in speeds.items():
        share = {label: speed[label] / speeds["sha256"][label] for label in SIZES}
        rows.append([kind, *(f"{speed[label]:,.0f} ({share[label]:.0%})" for label in SIZES)])
        if kind.startswith("json"):
            worst = min(share.values())
            target = "at least an eighth (12.5%) as fast as raw SHA-256"
            session.verdicts.target(f"Fingerprint, {kind}", target, f"{worst:.1%} at its worst size", worst >= 1 / 8)
    table("Fingerprints: MB per s, and as a share of raw SHA-256", ["Kind", *SIZES], rows)


def _nearest_size(size: int) -> str:
    """A generated document may miss its size by a few bytes."""
    return min(SIZES, key=lambda label: abs(SIZES[label] - size))
