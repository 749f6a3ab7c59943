"""`w2vtui python` is Python, with the patch in each of its processes."""

import signal
import sys

import pytest
from typer.testing import CliRunner

from w2vtui.cli import app

FACTS = """
    import sys
    print(sys.argv, __name__, sys.path, sys.stdin.read(), sys.stdout.errors, sys.modules.get("sitecustomize"))
    1 / 0
"""


@pytest.mark.parametrize("start", [["tools/a.py"], ["-u", "-W", "ignore", "-mtools.a"]])
def test_the_program_sees_and_gives_what_it_would_in_python(python, start):
    arguments = [*start, "--watch", "-h", "--", "-I", "", "two words"]
    ours, theirs = (python(*arguments, patched=on, files={"tools/a.py": FACTS}, input="in") for on in (True, False))
    assert (ours.stdout, ours.stderr, ours.returncode) == (theirs.stdout, theirs.stderr, 1)
    assert "two words" in ours.stdout and "ZeroDivisionError" in ours.stderr


def test_exit_codes_and_signals_are_the_programs(python):
    assert python("-c", "raise SystemExit(7)", patched=True).returncode == 7
    assert python("-c", "import signal; signal.raise_signal(15)", patched=True).returncode == -signal.SIGTERM


def test_another_sitecustomize_still_runs_once(python):
    code = "import sitecustomize, sys; print(sitecustomize.mark, 'w2vtui' in sys.modules)"
    files = {"site/sitecustomize.py": "print('ran'); mark = 3"}
    done = python("-c", code, patched=True, files=files, env={"PYTHONPATH": "site"})
    assert done.stdout.split()[-3:] == ["ran", "3", "True"] and not done.stderr


def test_a_child_python_without_w2vtui_runs_as_usual(python):
    import venv

    venv.create("bare", symlinks=True)
    done = python("-c", "import subprocess; subprocess.run(['bare/bin/python', '-c', 'print(1)'])", patched=True)
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_children_are_patched_however_they_start(python):
    """A stub takes gensim's place, since each real import costs seconds."""
    files = {
        "gensim/__init__.py": "",
        "gensim/models/__init__.py": """
            from . import doc2vec, fasttext, phrases, word2vec
            from .word2vec import Word2Vec
        """,
        "gensim/models/word2vec.py": "class Word2Vec: ...",
        "gensim/models/doc2vec.py": "class Doc2Vec: ...",
        "gensim/models/phrases.py": "class Phrases: ...\nclass FrozenPhrases: ...",
        "gensim/models/fasttext.py": "class FastText: ...\ndef load_facebook_model(): ...",
        "parent.py": """
            import multiprocessing, subprocess, sys

            def report():
                import gensim.models
                print(type(gensim.models).__name__, flush=True)

            if __name__ == "__main__":
                import w2vtui
                w2vtui.patch()
                for method in "fork", "spawn", "forkserver":
                    child = multiprocessing.get_context(method).Process(target=report)
                    child.start()
                    child.join()
                for _ in range(2):
                    subprocess.run([sys.executable, "-c", "import parent; parent.report()"])
                    w2vtui.unpatch()
        """,
    }
    done = python("parent.py", files=files)
    assert done.stdout.split() == ["_PatchedModule"] * 4 + ["module"], done.stderr


def test_a_model_comes_back_from_a_spawned_child(python):
    script = """
        import multiprocessing

        def train():
            from gensim.models import Word2Vec
            return Word2Vec([["a", "b", "c"]] * 50, vector_size=8, workers=1, sample=0)

        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                model = pool.apply(train)
            print(type(model).__module__, len(model.losses))
    """
    done = python("--watch", "job.py", patched=True, files={"job.py": script})
    assert done.stdout == "w2vtui.models.word2vec 5\n" and "/job-" in done.stderr


@pytest.mark.parametrize("options", [["-I"], ["-uE"], ["-X", "dev", "-S"], ["--watch", "-Wignore", "-I"]])
def test_options_that_would_keep_the_patch_out_are_refused(options, monkeypatch):
    monkeypatch.setattr("os.execv", lambda *_: sys.exit(0))
    result = CliRunner().invoke(app, ["python", *options, "a.py"])
    assert result.exit_code == 1 and "keeps the patch out" in result.output
