"""Shows that the simulator finds bugs: it links each of tests/sim/planted.toml into a copy of the built simulator."""

import json
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build/release"
MOST_SEEDS = 200_000


def compile_copy(bug: dict[str, str], folder: Path) -> Path:
    source = ROOT / bug["file"]
    text = source.read_text(encoding="utf-8")
    if text.count(bug["right"]) != 1:
        sys.exit(f"{bug['file']} must have this exactly once: {bug['right']}")
    copy, compiled = folder / source.name, folder / "planted.o"
    copy.write_text(text.replace(bug["right"], bug["wrong"]), encoding="utf-8")

    commands = json.loads((BUILD / "compile_commands.json").read_text(encoding="utf-8"))
    words = shlex.split(next(each["command"] for each in commands if Path(each["file"]).resolve() == source))
    # Optimising it would take longer than finding its bug.
    subprocess.run([*words[: words.index("-o")], "-O0", "-w", "-o", compiled, "-c", copy], cwd=BUILD, check=True)
    return compiled


def link_with(compiled: Path) -> Path:
    """Its functions come before the libraries', and so take their place."""
    steps = subprocess.check_output(["ninja", "-t", "commands", "-s", "semel-sim"], cwd=BUILD, text=True)
    program = compiled.with_name("semel-sim")
    own_output = shlex.join([str(compiled), "-o", str(program)])
    command = next(line for line in steps.splitlines() if " -o semel-sim " in line)
    subprocess.run(command.replace("-o semel-sim", own_output), shell=True, cwd=BUILD, check=True)
    return program


def hunt(bug: dict[str, str]) -> re.Match[str] | None:
    """The first seed that fails, and its check."""
    with tempfile.TemporaryDirectory() as folder:
        program = link_with(compile_copy(bug, Path(folder)))
        run = subprocess.run([program, "--seeds", str(MOST_SEEDS)], capture_output=True, text=True, check=False)
    return re.search(r"^seed (\d+) failed: (.*)", run.stdout, re.MULTILINE)


def main() -> int:
    bugs = tomllib.loads((ROOT / "tests/sim/planted.toml").read_text(encoding="utf-8"))
    names = sys.argv[1:] or list(bugs)
    if unknown := sorted(set(names) - set(bugs)):
        sys.exit(f"tests/sim/planted.toml has no {', '.join(unknown)}")
    last_seed = found = 0
    for name in names:
        if failure := hunt(bugs[name]):
            found += 1
            last_seed = max(last_seed, int(failure[1]))
        outcome = f"seed {failure[1]:>6}  {failure[2]}" if failure else f"NOT FOUND in {MOST_SEEDS} seeds"
        print(f"{name:<36}{outcome}", flush=True)
    # A seed that fails anyway would seem to find every bug after it.
    control = subprocess.run([BUILD / "semel-sim", "--seeds", str(last_seed)], capture_output=True, check=False)
    if control.returncode != 0:
        sys.exit(f"One of the first {last_seed} seeds fails with no bug planted, so this shows nothing.")
    print(f"{found} of {len(names)} found. With no bug planted, seeds 1 to {last_seed} pass.")
    return 0 if found == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
