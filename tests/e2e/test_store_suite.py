"""The C++ suite that every store passes, against real servers."""

import re
import subprocess

import pytest
from rig import BINARY, environment

LONGEST_S = 300


@pytest.mark.shared_store
@pytest.mark.every_variant
def test_the_store_suite(store):
    command = [BINARY.with_name("semel-tests"), "--gtest_filter=*EveryStore*"]
    variables = environment({"SEMEL_TEST_STORE": store.server.url})
    result = subprocess.run(command, env=variables, capture_output=True, text=True, errors="replace", timeout=LONGEST_S)
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"OK \] \S+/server\b", result.stdout), result.stdout
