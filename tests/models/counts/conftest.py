import numpy as np
import pytest

from w2vtui.models.counts import job as count_job
from w2vtui.training import loop


@pytest.fixture(autouse=True)
def every_chunk_and_any_team(monkeypatch):
    """Callbacks see every chunk, and `workers` is the number of threads whatever the machine has."""
    monkeypatch.setattr(loop, "REPORT_EVERY", 0)
    monkeypatch.setattr(count_job, "usable_cpus", lambda: 64)


@pytest.fixture(scope="session")
def topics():
    """120 sentences in 19 words. The things of one topic never meet each other."""
    rng = np.random.default_rng(3)
    food = (["chef", "baker"], ["cooks", "serves", "eats"], ["the"], ["bread", "soup", "cheese", "rice"])
    computers = (["coder", "admin"], ["fixes", "boots", "installs"], ["the"], ["laptop", "server", "printer", "router"])
    return [[str(rng.choice(slot)) for slot in topic] for topic in (food, computers) * 60]


@pytest.fixture(scope="session")
def groups():
    """Sentences over 300 words. Each keeps to one of six groups, which the word's first letter names."""
    rng = np.random.default_rng(0)
    return [[f"{'abcdef'[n % 6]}{int(51 ** rng.random())}" for _ in range(9)] for n in range(900)]
