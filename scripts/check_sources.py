"""Checks what no compiler does: which folder may include which, and code that g++ 12 gets wrong."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Every folder may also use base. config and cli wire the parts together, and may use all.
# semel stands for the library's public headers.
MAY_USE = {
    "base": "",
    "core": "",
    "net": "",
    "http": "net",
    "store": "core net",
    "guard": "core net store",
    "answer": "core guard http",
    "library": "core net store guard http answer semel",
    "jobs": "core net store guard http",
    "gateway": "core net store guard http answer jobs",
    "telemetry": "core net http store",
    "admin": "core net store guard http jobs telemetry",
}
WIRING = {"config", "cli"}

INCLUDE = re.compile(r'#include "(\w+)/')
AWAIT_IN_CONDITION = re.compile(r"\b(if|while|switch) \(([^()]|\([^()]*\))*co_await")


def mistakes(path: Path, text: str) -> Iterator[tuple[int, str]]:
    for found in AWAIT_IN_CONDITION.finditer(text):
        yield found.start(), "g++ 12.2 can corrupt a coroutine that has co_await in a condition. Use a named local"
    if path.parts[0] != "src" or path.parts[1] in WIRING:
        return
    folder = path.parts[1]
    for found in INCLUDE.finditer(text):
        if found[1] not in {folder, "base", *MAY_USE[folder].split()}:
            yield found.start(), f"{folder} may not use {found[1]}"


def main() -> int:
    clean = True
    for path in map(Path, sys.argv[1:]):
        text = path.read_text(encoding="utf-8")
        for offset, mistake in mistakes(path, text):
            line = text.count("\n", 0, offset) + 1
            print(f"{path}:{line}: {mistake}")
            clean = False
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
