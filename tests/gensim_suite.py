"""Run gensim's own Word2Vec and FastText tests, from its installed wheel, against our classes.

Usage: python tests/gensim_suite.py [pytest options]
"""

import contextlib
import sys
import tempfile
import types

import pytest
from gensim.models import word2vec

import w2vtui


class UseOurClasses:
    """Swaps the names inside the test modules. gensim itself stays as it is."""

    def pytest_collection_modifyitems(self, items):
        ours = types.ModuleType(word2vec.__name__)
        vars(ours).update(vars(word2vec), Word2Vec=w2vtui.Word2Vec)
        for module in {item.module for item in items}:
            if hasattr(module, "FT_gensim"):
                module.FT_gensim = w2vtui.FastText
            else:
                module.word2vec = ours


if __name__ == "__main__":
    modules = ["gensim.test.test_word2vec", "gensim.test.test_fasttext"]
    imported_twice = "not TestWord2VecModel or not test_fasttext.py"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        options = ["--pyargs", *modules, "-k", imported_twice, "-q", "-p", "no:cacheprovider", *sys.argv[1:]]
        sys.exit(pytest.main(options, plugins=[UseOurClasses()]))
