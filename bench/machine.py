"""The two cores that the benchmark uses, and the description of the machine that goes with its figures."""

import os
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Read before the harness pins itself.
CORES = sorted(os.sched_getaffinity(0))
LOAD_CORE = CORES[0]
GATEWAY_CORE = CORES[-1]


@dataclass(frozen=True)
class CoreClock:
    busy_ticks: int
    all_ticks: int

    @classmethod
    def read(cls, core: int) -> "CoreClock":
        line = next(line for line in Path("/proc/stat").read_text().splitlines() if line.startswith(f"cpu{core} "))
        user, nice, system, idle, iowait, irq, softirq, steal = map(int, line.split()[1:9])
        busy = user + nice + system + irq + softirq + steal
        return cls(busy, busy + idle + iowait)

    def busy_share_since(self, earlier: "CoreClock") -> float:
        return (self.busy_ticks - earlier.busy_ticks) / (self.all_ticks - earlier.all_ticks)


def proc_field(path: str, name: str) -> str | None:
    """The value on the first `name: value` line of a file in /proc."""
    for line in Path(path).read_text().splitlines():
        label, _, value = line.partition(":")
        if label.strip() == name:
            return value.strip()
    return None


def file_system(directory: Path) -> str:
    return subprocess.check_output(["df", "--output=fstype", directory], text=True).split()[-1]


def in_memory(directory: Path) -> bool:
    return file_system(directory) in ("tmpfs", "ramfs")


def describe(scratch: Path) -> str:
    processor = proc_field("/proc/cpuinfo", "model name") or platform.machine()
    virtual = " (virtual)" if "hypervisor" in (proc_field("/proc/cpuinfo", "flags") or "") else ""
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{processor}, {len(CORES)} cores{virtual}, {memory_gib:.0f} GiB, "
        f"{platform.freedesktop_os_release()['PRETTY_NAME']}, Linux {platform.release()}, {file_system(scratch)}. "
        f"The gateway and its store run on core {GATEWAY_CORE}, the load and the API on core {LOAD_CORE}."
    )
