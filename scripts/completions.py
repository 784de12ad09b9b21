"""Prints shell completions: completions.py PROGRAM bash|zsh|fish"""

import re
import shlex
import sys
from collections.abc import Iterator

from cli_help import Command, Entry, read

BASH = """\
_semel() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command=semel word words paths
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in {commands}) command+=" $word" ;; esac
  done
  # bash makes three words of --flag=value.
  if [[ $current == = ]]; then
    current=
  elif [[ $previous == = ]]; then
    previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  case "$command/$previous" in
{cases}
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
  if [[ $paths && $current != -* ]]; then
    compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$current")
  fi
}}
complete -F _semel semel"""

FISH = """\
function __semel_is
    set -l command semel
    for word in (commandline -opc)[2..]
        contains -- "$command $word" {commands}; and set command "$command $word"
    end
    test "$command" = "$argv"
end
complete -c semel -f"""


def name_of(command: Command) -> str:
    return " ".join(command.words)


def quoted_names(top: Command) -> list[str]:
    return [shlex.quote(name_of(each)) for each in top.walk() if each is not top]


def bash_cases(command: Command) -> Iterator[str]:
    def case(pattern: str, words: list[str], paths: bool) -> str:
        return f"    '{name_of(command)}'/{pattern}) words='{' '.join(words)}' paths={'1' if paths else ''} ;;"

    for flag in command.flags:
        if flag.value:
            yield case(flag.names[-1], flag.choices, flag.takes_path)
    words = [each.words[-1] for each in command.subcommands] + [flag.names[-1] for flag in command.flags]
    yield case("*", words, any(each.takes_path for each in command.positionals))


def bash(top: Command) -> Iterator[str]:
    cases = "\n".join(line for command in top.walk() for line in bash_cases(command))
    yield BASH.format(commands=" | ".join(quoted_names(top)), cases=cases)


def zsh_escaped(text: str) -> str:
    return re.sub(r"([][:\\])", r"\\\1", text)


def zsh_argument(entry: Entry) -> str:
    action = "_files" if entry.takes_path else f"({' '.join(entry.choices)})" if entry.choices else " "
    return f":{zsh_escaped(entry.value or entry.names[0])}:{action}"


def zsh_specs(command: Command) -> Iterator[str]:
    for flag in command.flags:
        for name in flag.names:
            described = f"[{zsh_escaped(flag.help)}]"
            yield f"*{name}={described}{zsh_argument(flag)}" if flag.value else name + described
    yield from map(zsh_argument, command.positionals)
    if command.subcommands:
        yield from (": :->command", "*:: :->rest")


def zsh(top: Command) -> Iterator[str]:
    yield "#compdef semel"
    for command in top.walk():
        function = "_" + "_".join(command.words)
        yield f"\n{function}() {{\n  local context state state_descr line\n  local -A opt_args"
        yield " \\\n    ".join(["  _arguments", *map(shlex.quote, zsh_specs(command))])
        if command.subcommands:
            described = shlex.join(f"{each.words[-1]}:{each.about}" for each in command.subcommands)
            yield f"  local commands=({described})\n  case $state in\n    command) _describe command commands ;;"
            yield f"    rest) (($+functions[{function}_$words[1]])) && {function}_$words[1] ;;\n  esac"
        yield "}"
    yield '\n_semel "$@"'


def fish_options(command: Command) -> Iterator[list[str]]:
    for each in command.subcommands:
        yield ["-a", each.words[-1], "-d", each.about]
    for flag in command.flags:
        names = [word for name in flag.names for word in ("-l" if name[1] == "-" else "-s", name.lstrip("-"))]
        value = ["-rF"] if flag.takes_path else ["-xa", " ".join(flag.choices)] if flag.value else []
        yield [*names, *value, "-d", flag.help]
    if any(each.takes_path for each in command.positionals):
        yield ["-F"]


def fish(top: Command) -> Iterator[str]:
    yield FISH.format(commands=" ".join(quoted_names(top)))
    for command in top.walk():
        for options in fish_options(command):
            yield shlex.join(["complete", "-c", "semel", "-n", f"__semel_is {name_of(command)}", *options])


if __name__ == "__main__":
    _, program, shell = sys.argv
    print(*{"bash": bash, "zsh": zsh, "fish": fish}[shell](read(program)), sep="\n")
