"""The deterministic simulator in tests/sim/."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from rig import BINARY

ROOT = Path(__file__).parents[2]
PLANTED = tomllib.loads((ROOT / "tests/sim/planted.toml").read_text())
SEEDS = 10_000 if BINARY.parent.name == "release" else 1_000


def simulate(*words):
    run = subprocess.run([BINARY.with_name("semel-sim"), *map(str, words)], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr
    return run.stdout


def counts_in(output):
    return {name: int(times) for times, name in re.findall(r"^ *(\d+)  (\w+: .*)$", output, re.MULTILINE)}


def steps_in(output):
    return "".join(re.findall(r"^ *\d+ ms  .*\n", output, re.MULTILINE))


def test_the_promise_holds_while_every_fault_and_rare_path_occurs():
    sources = "".join(path.read_text() for path in (ROOT / "tests/sim").glob("*.cpp"))
    counters = set(re.findall(r'"((?:fault|store|API|guard|job|reconciler|operator): [^"]+)"', sources))
    assert len(counters) > 50
    assert set(counts_in(simulate("--seeds", SEEDS))) == counters


def test_a_seed_gives_the_same_run_alone_or_after_others():
    alone = [steps_in(simulate("--seed", seed, "--trace")) for seed in range(1, 31)]
    assert len(set(alone)) == len(alone)
    assert steps_in(simulate("--seeds", len(alone), "--trace")) == "".join(alone)


def test_tracing_does_not_change_a_run():
    counts = counts_in(simulate("--seeds", 200))
    assert counts
    assert counts_in(simulate("--seeds", 200, "--trace")) == counts


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_bug_still_fits_its_file(name):
    bug = PLANTED[name]
    assert (ROOT / bug["file"]).read_text().count(bug["right"]) == 1
