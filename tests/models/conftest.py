from pathlib import Path

import pytest
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess


@pytest.fixture(scope="session")
def lee():
    """300 news articles from gensim's test data, 58,000 words."""
    return [simple_preprocess(line) for line in Path(datapath("lee_background.cor")).read_text().splitlines()]
