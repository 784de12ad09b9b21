"""The Debian package, unpacked. `./dev clean-root` installs it, which needs root."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from rig import BINARY, Semel, new_key, run
from scripted_api import Api

ROOT = Path(__file__).parents[2]
UNIT = "lib/systemd/system/semel.service"
# The shell, with the completions loaded, prints what it offers at the end of a line.
OFFERS = {
    "bash": 'source usr/share/bash-completion/completions/semel; read -ra COMP_WORDS <<<"$1."; '
    'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMP_WORDS[-1]=${COMP_WORDS[-1]%.}; _semel; echo "${COMPREPLY[@]}"',
    "fish": 'source usr/share/fish/vendor_completions.d/semel.fish; complete -C "$argv[2]" | cut -f 1',
    # zsh completes only on a terminal.
    "zsh": r"""
        zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell 'fpath=($PWD/usr/share/zsh/vendor-completions $fpath); autoload compinit; compinit -u -d ./dump'
        zpty -w shell 'compadd() { local -a m; builtin compadd -O m "$@"; print "\nOFFER" $m }'
        zpty -w shell 'offer() { _main_complete; print "\nFINI"SHED }; zle -C offer list-choices offer'
        zpty -w shell 'bindkey "^X" offer'
        zpty -w -n shell "$1"$'\C-x'; zpty -r shell shown '*FINISHED*'; zpty -d shell
        print -r -- $shown | sed -n 's/^OFFER//p'
    """,
}


def output(*command, **options):
    return subprocess.check_output(command, text=True, timeout=120, **options)


def helps(*words):
    """Each command's words, and its long flags."""
    text = run(ROOT, *words, "--help").stdout
    yield words, set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.MULTILINE))
    for name in re.findall(r"^  (\w+)  ", text.partition("Subcommands:")[2], re.MULTILINE):
        yield from helps(*words, name)


def linked_files(page):
    prose = re.sub(r"(?s)```.*?```|`.*?`", "", page.read_text())
    return re.findall(r"\]\((?!https?://)([^#)]+)[^)]*\)", prose)


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    return output(ROOT / "scripts/deb.sh", BINARY, tmp_path_factory.mktemp("dist")).strip()


@pytest.fixture(scope="module")
def files(deb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked") / "root"
    output("dpkg-deb", "--raw-extract", deb, folder)
    return folder


def test_lintian_has_no_error_or_warning(deb):
    assert output("lintian", "--allow-root", deb) == ""


def test_it_depends_on_its_libraries_and_keeps_the_settings(deb, files):
    assert {"libc6", "librocksdb7.8", "libpq5"} <= set(output("dpkg-deb", "--field", deb, "Depends").split())
    assert (files / "DEBIAN/conffiles").read_text() == "/etc/semel/semel.toml\n"


def test_every_relative_link_in_the_manual_leads_to_a_packaged_file(files):
    manual = files / "usr/share/doc/semel"
    targets = {(page.name, target) for page in manual.glob("*.md") for target in linked_files(page)}
    assert {("install.md", "settings.md"), ("install.md", "NEWS.gz"), ("console.md", "console.png")} <= targets
    assert [(page, target) for page, target in targets if not (manual / target).is_file()] == []


def test_the_sample_settings_start_nothing_until_they_have_an_upstream(files, tmp_path):
    sample = files / "etc/semel/semel.toml"
    assert "storing in /var/lib/semel/store" in run(tmp_path, "check", sample).stdout
    semel = Semel(tmp_path / "semel", sample.read_text())
    assert "no upstream is set" in semel.failed_start()


def test_the_packaged_program_guards_with_the_samples_suggestions(files, tmp_path):
    api = Api()
    text = (files / "etc/semel/semel.toml").read_text()
    suggested = re.sub(r"(?m)^# (?=upstream =|caller =|\[\[route|path =|require_key =)", "", text)
    semel = Semel(tmp_path / "semel", suggested, upstream=api.url)
    semel.program = files / "usr/bin/semel"
    try:
        key, caller = new_key(), {"X-Api-Key": "a"}
        semel.start()
        assert [semel.post(key, headers=caller).cache for _ in range(2)] == ["MISS", "HIT"]
        assert semel.post(None, headers=caller).problem == (400, "key-missing")
        assert api.runs == 1
    finally:
        semel.finish()
        api.stop()


def test_the_unit_is_valid_and_hardened(files, tmp_path):
    unit = tmp_path / "semel.service"
    unit.write_text((files / UNIT).read_text().replace("/usr/bin/semel", str(files / "usr/bin/semel")))
    assert output("systemd-analyze", "verify", "--man=no", unit, stderr=subprocess.STDOUT) == ""
    # An exposure of 1.5, out of 10.
    output("systemd-analyze", "security", "--offline=yes", "--threshold=15", unit)


def test_the_man_page_has_every_command_and_flag(files):
    page = output("man", "--local-file", files / "usr/share/man/man1/semel.1.gz")
    sections = dict(re.findall(r"(?m)^   semel ([a-z ]+) \[.*\n((?:(?:    .*)?\n)*)", page))
    commands = {" ".join(words): flags for words, flags in helps() if words}
    assert sections.keys() == commands.keys()
    for command, flags in commands.items():
        assert flags - {"--help"} <= set(re.findall(r"--[\w-]+", sections[command])), command


@pytest.mark.parametrize("shell", OFFERS)
def test_completions_offer_every_command_and_flag(files, shell):
    def offers(line):
        return set(output(shell, "-c", OFFERS[shell], shell, f"semel {line}", cwd=files).split())

    for words, flags in helps():
        assert offers(shlex.join([*words, "--"])) == flags, words
        assert not words or words[-1] in offers(" ".join([*words[:-1], ""])), words
    assert offers("keys list --state ") == {"running", "done", "in-doubt"}
    assert offers("serve --threads 2 --log-format j") == {"json"}
    for line in ("check et", "serve --config et"):
        assert {each.rstrip("/") for each in offers(line)} == {"etc"}
