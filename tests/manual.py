"""The manual's pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def examples(page):
    """The language and code of each example, in order. In a shell example, each line is one."""
    for language, code in BLOCK.findall((ROOT / page).read_text()):
        for example in code.splitlines() if language == "sh" else [code]:
            yield language, example
