"""Set-up that every test shares."""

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
