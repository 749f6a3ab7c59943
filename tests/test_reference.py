"""docs/reference.md is true: what it lists exists, and what is public is listed."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import gensim.models
import pytest

import w2vtui

DOCS = Path(__file__).parents[1] / "docs"
TOP, MODULES = re.split(r"^## .*", (DOCS / "reference.md").read_text(), flags=re.MULTILINE)[1:3]
SECTIONS = {re.match(r"`(\w+)", text)[1]: text for text in TOP.split("\n### ")[1:]}
LIKE = {"FastText": "Word2Vec", "Doc2Vec": "Word2Vec", "SoftmaxSkipGram": "GloVe"}
CALLBACK_HOOKS = re.compile(r"on_\w+|reads_live_arrays")


def listed(text):
    """The names in the first column of a table, each with its arguments."""
    cells = " ".join(re.findall(r"^\| (`.*?`) \|", text, flags=re.MULTILINE))
    return dict(re.findall(r"`([\w.]+)(?:\((.*?)\))?`", cells))


def assert_takes(function, arguments):
    given = re.findall(r"\w+", arguments)
    if given:
        assert [name for name in inspect.signature(function).parameters if name in given] == given


def test_the_page_has_a_section_for_each_name_of_the_package():
    assert sorted(SECTIONS) == dir(w2vtui)


@pytest.mark.parametrize("name", SECTIONS)
def test_a_section_lists_real_members_and_all_of_ours(name):
    found, members = getattr(w2vtui, name), listed(SECTIONS[name])
    assert_takes(found, re.match(r"`\w+(.*?)`", SECTIONS[name])[1])
    if not members and name not in LIKE:
        return
    ours = [base for base in found.__mro__ if base.__module__.startswith("w2vtui")]
    source = "".join(map(inspect.getsource, ours))
    for member, arguments in members.items():
        assert hasattr(found, member) or re.search(rf"(self\.|^    ){member}\b", source, flags=re.MULTILINE), member
        assert_takes(getattr(found, member, None), arguments)
    public = {member for base in ours for member in vars(base) if member[0] != "_"}
    known = {*members, *listed(SECTIONS[LIKE.get(name, name)])}
    if issubclass(found, gensim.models.Word2Vec):
        known |= {*dir(gensim.models.FastText), *dir(gensim.models.Doc2Vec)}
    assert not {member for member in public - known if not CALLBACK_HOOKS.fullmatch(member)}


@pytest.mark.parametrize(("name", "arguments"), listed(MODULES).items())
def test_a_name_in_a_module_is_at_home_there(name, arguments):
    assert resolve_name(name).__module__ == name.rpartition(".")[0]
    assert_takes(resolve_name(name), arguments)


def test_the_manual_imports_only_listed_names():
    public = {*listed(MODULES), *(f"w2vtui.{name}" for name in SECTIONS)}
    imported = [
        f"{module}.{name}"
        for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]
        for module, names in re.findall(
            r"^from (w2vtui[\w.]*) import (\w+(?:, \w+)*)", page.read_text(), flags=re.MULTILINE
        )
        for name in names.split(", ")
    ]
    assert imported
    assert [name for name in imported if not any(f"{each}.".startswith(f"{name}.") for each in public)] == []


def test_names_that_need_no_training_load_neither_gensim_nor_numba():
    code = "from w2vtui import InputError, Notice, Run, __version__, tracer; import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"gensim", "numba"} & set(loaded)
