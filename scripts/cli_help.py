"""Reads the commands and flags of `semel` from its own help, so that what is made from them cannot drift."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

# A list of CLI11's. A line of it that is indented further goes on from the line before.
SECTION = re.compile(r"^(Positionals|Options|Subcommands):\n((?:  .*\n)+)", re.MULTILINE)
HELP_COLUMN = 24
SIGNATURE = re.compile(r"(?P<names>\S+) ?(?P<value>.*?)( ?\.\.\.)?( ?REQUIRED)?(?: ?(?P<rules>(Needs|Excludes): .*))?")
CHOICES = re.compile(r"[a-z_-]+(, [a-z_-]+)* or [a-z_-]+")


@dataclass(frozen=True)
class Entry:
    """A flag, a positional argument or a subcommand."""

    names: list[str]
    value: str
    rules: str
    help: str

    @property
    def choices(self) -> list[str]:
        """The values, where the help is only a list of them, as in "text (default) or json"."""
        bare = re.sub(r" \(.*?\)", "", self.help)
        return re.split(", | or ", bare) if self.value and CHOICES.fullmatch(bare) else []

    @property
    def takes_path(self) -> bool:
        return self.value in ("FILE", "STORE") or self.names == ["FILE"]


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    about: str
    usage: str
    positionals: list[Entry]
    flags: list[Entry]
    subcommands: list["Command"]
    notes: str

    def walk(self) -> Iterator["Command"]:
        yield self
        for each in self.subcommands:
            yield from each.walk()


def entries(section: str) -> Iterator[Entry]:
    for text in re.split(r"\n(?=  \S)", section.rstrip()) if section else []:
        # A signature that reaches the help's column has a line of its own.
        signature, help_text = text.split("\n", 1) if "\n" in text else (text[:HELP_COLUMN], text[HELP_COLUMN:])
        parts = SIGNATURE.fullmatch(signature.strip())
        if not parts or not help_text.strip():
            raise ValueError(f"cannot read this line of help: {text}")
        yield Entry(parts["names"].split(","), parts["value"], parts["rules"] or "", " ".join(help_text.split()))


def read(program: str, *words: str) -> Command:
    text = subprocess.check_output([program, *words, "--help"], text=True)
    about, _, rest = text.partition("Usage: ")
    usage, _, rest = rest.partition("\n")
    sections = {found[1]: found[2] for found in SECTION.finditer(rest)}
    return Command(
        words=("semel", *words),
        about=" ".join(about.split()),
        usage=usage,
        positionals=list(entries(sections.get("Positionals", ""))),
        flags=list(entries(sections["Options"])),
        subcommands=[read(program, *words, each.names[0]) for each in entries(sections.get("Subcommands", ""))],
        notes=SECTION.sub("", rest).strip(),
    )
