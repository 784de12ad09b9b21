"""What the scenarios share: the choices on the command line, the running contenders and the verdicts."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from contenders import CONTENDERS
from process import VoidRun
from report import Verdicts
from rig import Rig


@dataclass
class Session:
    programs: Path
    contenders: list[str]
    rounds: int
    seconds: int
    keys: int
    cleanup: ExitStack
    verdicts: Verdicts = field(default_factory=Verdicts)
    # Requests per second, by scenario and contender.
    rates: dict[str, dict[str, float]] = field(default_factory=dict)
    _rigs: dict[str, Rig | None] = field(default_factory=dict)

    def rig(self, name: str) -> Rig | None:
        """Starts a contender once and leaves it running, since a JVM takes over a minute to warm up."""
        name = CONTENDERS[name].guest_of or name
        if name not in self._rigs:
            try:
                self._rigs[name] = self.cleanup.enter_context(CONTENDERS[name].running(self.programs))
            except (VoidRun, OSError) as error:
                self._rigs[name] = None
                self.verdicts.void(f"Starting {name}", error)
        return self._rigs[name]
