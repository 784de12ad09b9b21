"""What pytest has to know before it reads the command line. The fixtures are in e2e/conftest.py."""

import pytest

pytest.register_assert_rewrite("load", "rig", "servers", "wire")
pytest_plugins = ["stores", "brokers"]
