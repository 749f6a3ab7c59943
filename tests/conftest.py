"""Set-up that every test shares."""

import time

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Tests start in an empty folder, and never touch the user's runs."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("W2VTUI_HOME", str(tmp_path / "home"))


@pytest.fixture
def until():
    """Wait for a condition, and return its value."""

    def until(condition, timeout=240):
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never held"
            time.sleep(0.01)
        return value

    return until
