"""What can be tried of the image and the Kubernetes example without a container engine."""

import os
import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from rig import BINARY, Semel, environment, run
from wire import PATIENCE

ROOT = Path(__file__).parents[2]
ENTRYPOINT = ROOT / "packaging/docker/entrypoint.sh"
ON_PATH = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
MANIFEST = {each["kind"]: each for each in yaml.safe_load_all((ROOT / "packaging/kubernetes/sidecar.yaml").read_text())}
POD = MANIFEST["Deployment"]["spec"]["template"]["spec"]
SETTINGS = MANIFEST["ConfigMap"]["data"]["semel.toml"]


def enter(folder, *words, **variables):
    env = environment(ON_PATH | variables)
    return subprocess.run([ENTRYPOINT, *words], cwd=folder, env=env, capture_output=True, text=True, timeout=PATIENCE)


@pytest.mark.parametrize("command", ["serve", "worker"])
@pytest.mark.parametrize("variables", [{}, {"SEMEL_STORE": ""}])
def test_the_image_does_not_start_without_a_store(tmp_path, command, variables):
    result = enter(tmp_path, command, **variables)
    assert result.returncode == 2
    assert "SEMEL_STORE" in result.stderr


@pytest.mark.parametrize("words", [["--store", ""], ["--store="]])
def test_an_empty_flag_is_not_the_default_store(tmp_path, words):
    result = enter(tmp_path, "serve", *words)
    assert result.returncode != 0
    assert "--store" in result.stderr


@pytest.mark.parametrize("words", [["--version"], ["serve", "--help"], ["keys", "list", "--help"]])
def test_other_commands_need_no_store(tmp_path, words):
    assert enter(tmp_path, *words).stdout == run(tmp_path, *words).stdout != ""


@pytest.mark.parametrize("by_variable", [False, True])
def test_with_a_store_it_becomes_the_gateway(tmp_path, by_variable):
    options = {"store": None} if by_variable else {}
    semel = Semel(tmp_path / "semel", SETTINGS, env=ON_PATH | {"SEMEL_DRAIN_DELAY": "0s"}, **options)
    semel.env |= {"SEMEL_STORE": str(semel.store)} if by_variable else {}
    semel.program = ENTRYPOINT
    try:
        semel.start()
        (container,) = POD["containers"]
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            assert semel.admin(container[probe]["httpGet"]["path"]).status == 200
        assert (semel.store / "FORMAT").exists()
    finally:
        semel.finish()
    assert "stopped" in semel.log


def test_the_pod_runs_semel_as_the_images_user():
    user = re.search(r"(?m)^USER (\d+):", (ROOT / "Dockerfile").read_text())[1]
    assert POD["containers"][0]["securityContext"]["runAsUser"] == int(user) != 0


def test_the_api_outlasts_the_drain():
    # The kubelet stops such init containers only when the other containers have exited.
    assert [(each["name"], each["restartPolicy"]) for each in POD["initContainers"]] == [("api", "Always")]
    settings = {"store_timeout": "2s"} | tomllib.loads(SETTINGS)
    drain = sum(int(settings[name].removesuffix("s")) for name in ("drain_delay", "drain_timeout", "store_timeout"))
    assert drain < POD["terminationGracePeriodSeconds"]
