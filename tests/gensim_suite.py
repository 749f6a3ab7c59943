"""Run gensim's own tests, from its installed wheel, under `patch`.

Usage: python tests/gensim_suite.py [pytest options]
"""

import contextlib
import sys
import tempfile
from importlib import import_module

import pytest

import w2vtui

MODULES = ["test_word2vec", "test_fasttext", "test_doc2vec", "test_phrases"]


class OnOurClasses:
    """Fails the run if a test module has been given one of gensim's own classes."""

    def pytest_collection_modifyitems(self, items):
        for module in {item.module for item in items}:
            for name in "Word2Vec", "FT_gensim", "Doc2Vec", "Phrases":
                assert getattr(module, name, w2vtui.Word2Vec).__module__.startswith("w2vtui."), (module, name)


if __name__ == "__main__":
    w2vtui.patch()
    import_module("w2vtui.models.phrased").FEW_WORDS = 0  # or its tiny corpora would never reach the kernels
    modules = [f"gensim.test.{name}" for name in MODULES]
    imported_twice = "not TestWord2VecModel or not test_fasttext.py"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        options = ["--pyargs", *modules, "-k", imported_twice, "-q", "-p", "no:cacheprovider", *sys.argv[1:]]
        sys.exit(pytest.main(options, plugins=[OnOurClasses()]))
