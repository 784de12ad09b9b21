"""The time that the TypeScript client adds to a call, beside Node's plain fetch. Both go straight to the API."""

import json
import shutil
import subprocess
from pathlib import Path

from machine import GATEWAY_CORE
from process import VoidRun, output_of, pinned
from report import paragraph, progress, table
from rig import Rig
from session import Session

SCRIPT = Path(__file__).resolve().with_suffix(".js")
# The path, and the bytes of the request.
CALLS = {
    "140 B out, 180 B back": ("/v1/payments", 140),
    "1 MiB out": ("/v1/payments", 2**20),
    "16 MiB out": ("/v1/payments", 16 * 2**20),
    "1 MiB back": ("/v1/reports", 140),
}


def added_time(session: Session) -> None:
    if not shutil.which("node"):
        paragraph("Skipped the TypeScript client: node not found.")
        return
    if subprocess.run(["scripts/client.sh", "build"], cwd=SCRIPT.parent.parent).returncode != 0:
        raise VoidRun("the TypeScript client did not build")
    rows = []
    with Rig(session.programs) as rig:
        rig.start_api()
        for label, (path, size) in CALLS.items():
            progress(f"client: {label}")
            plain, ours = _median_us(rig, path, size, session.seconds)
            rows.append([label, f"{plain:,.0f}", f"{ours:,.0f}", f"{ours - plain:,.0f}", f"{ours / plain:.2f}x"])
    table("The TypeScript client: median µs for a call", ["Bodies", "fetch", "The client", "Added", "Ratio"], rows)


def _median_us(rig: Rig, path: str, size: int, seconds: int) -> tuple[float, float]:
    command = ["node", str(SCRIPT), f"http://127.0.0.1:{rig.api_port}{path}", str(size), str(seconds)]
    before = rig.executions()
    result = json.loads(output_of(pinned(GATEWAY_CORE, command), "node"))
    if (executed := rig.executions() - before) != result["calls"]:
        raise VoidRun(f"the API ran {executed:,} requests for {result['calls']:,} calls")
    return result["plain_us"], result["client_us"]
