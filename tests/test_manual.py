"""The manual's links lead somewhere, and its commands and flags are the real ones."""

import re
import shlex

import pytest
from manual import BLOCK, PAGES, ROOT, examples
from typer.main import get_command

from w2vtui.cli import app

COMMANDS = get_command(app).commands
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(link, page):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


@each_page
def test_examples_parse(page):
    for language, code in examples(page):
        if language == "python":
            compile(code, page.name, "exec")
        elif language == "sh" and (line := re.match(r"w2vtui (\w+)([^>|&]*)", code)):
            COMMANDS[line[1]].make_context(line[1], shlex.split(line[2], comments=True))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_each_command_and_its_flags(name):
    reference = (ROOT / "docs/command-line.md").read_text()
    assert re.search(rf"`{name}\b", reference)
    if name == "trace":
        reference = (ROOT / "docs/tracing.md").read_text()
    listed = set(re.findall(r"--[\w-]+", reference))
    spellings = [{*flag.opts, *flag.secondary_opts} for flag in COMMANDS[name].params if flag.opts[0][0] == "-"]
    assert [flag for flag in spellings if not flag & listed] == []
