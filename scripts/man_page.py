"""Prints the man page: man_page.py PROGRAM VERSION DATE"""

import sys
from collections.abc import Iterator

from cli_help import Command, Entry, read

FILES = {
    "/etc/semel/semel.toml": "The settings of semel.service.",
    "/etc/semel/environment": "Its variables, such as SEMEL_SECRET, if the file exists.",
    "/var/lib/semel/": "Its keys, and its admin token. To use the token: sudo -u semel semel keys list",
    "/usr/share/doc/semel/": "The manual. settings.md has every setting and variable.",
}


def roff(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"), ('"', r"\(dq")):
        text = text.replace(plain, escaped)
    return r"\&" + text if text.startswith(".") else text


def item(entry: Entry) -> Iterator[str]:
    names = ", ".join(rf"\fB{roff(name)}\fR" for name in entry.names)
    yield ".TP"
    yield rf"{names} \fI{roff(entry.value)}\fR" if entry.value else names
    yield roff(entry.help)
    if entry.rules:
        yield from (".br", roff(entry.rules.replace(" Excludes", ". Excludes")))


def notes(command: Command) -> Iterator[str]:
    for paragraph in filter(None, command.notes.split("\n\n")):
        yield ".PP"
        for line in paragraph.splitlines():
            # An indented line is an example, and keeps a line to itself.
            yield from (".RS 2", roff(line.strip()), ".RE") if line.startswith(" ") else [roff(line)]


def page(top: Command, version: str, date: str) -> Iterator[str]:
    yield f'.TH SEMEL 1 {date} "semel {version}" "User Commands"\n.nh\n.ad l'
    yield ".SH NAME\nsemel \\- make HTTP retries safe"
    yield from (".SH SYNOPSIS", roff(top.usage), ".SH DESCRIPTION", roff(top.about), *notes(top), ".SH OPTIONS")
    for flag in top.flags:
        yield from item(flag)
    yield ".SH COMMANDS"
    for command in list(top.walk())[1:]:
        yield from (f".SS {roff(command.usage)}", roff(command.about) + ".")
        for entry in command.positionals + command.flags:
            if entry not in top.flags:
                yield from item(entry)
        yield from notes(command)
    yield ".SH FILES"
    for path, purpose in FILES.items():
        yield from (".TP", f".I {roff(path)}", roff(purpose))


if __name__ == "__main__":
    _, program, version, date = sys.argv
    print(*page(read(program), version, date), sep="\n")
