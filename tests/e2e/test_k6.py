"""The k6 script, against Semel and the sample payments API. `SEMEL_K6` names k6."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from test_sample_api import shop  # noqa: F401
from wire import HOST

K6 = shutil.which(os.environ.get("SEMEL_K6", "k6"))
SCRIPT = Path(__file__).parents[1] / "k6" / "retries.js"
THRESHOLDS_FAILED = 99

pytestmark = pytest.mark.skipif(not K6, reason="k6 is not installed. `./dev test --all` installs it with micromamba")


def run_k6(port, folder):
    """How it ended, and how many executions it found for its two scenarios."""
    summary = folder / "summary.json"
    command = [K6, "run", "--no-usage-report", "--quiet", f"--address={HOST}:0", f"--summary-export={summary}"]
    status = subprocess.run([*command, f"--env=URL=http://{HOST}:{port}", SCRIPT], timeout=120).returncode
    metrics = json.loads(summary.read_text())["metrics"]
    return status, *(metrics[f"executions{{of:{name}}}"]["count"] for name in ("one_key", "mixed"))


def test_k6_finds_one_execution_for_each_key(start, shop, tmp_path):  # noqa: F811
    semel = start(upstream=f"http://{HOST}:{shop.port}")
    assert run_k6(semel.port, tmp_path) == (0, 1, 500)
    assert shop.wallet()["charges"] == 501


def test_k6_fails_without_semel(shop, tmp_path):  # noqa: F811
    status, one_key, mixed = run_k6(shop.port, tmp_path)
    assert (status, one_key > 1, mixed > 500) == (THRESHOLDS_FAILED, True, True)
