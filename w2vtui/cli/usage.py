"""Help in sections, and a pointer from another trainer's flag to ours.

Contexts and formatters are typed Any, since their classes are Click's in some versions of Typer and private in others.
"""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup

from w2vtui.corpus.samples import PREFIX, SAMPLES
from w2vtui.specs.other_names import our_name, plain_name
from w2vtui.text import visible

_ADVICE = {
    "input input-file train corpus corpus-file sentences": "Name the corpus with no flag before it.",
    "alpha": "Use --alpha for the learning rate, or --power for the exponent in GloVe's weights.",
    "cbow skipgram": "Use --model cbow or --model sgns.",
    "loss": "Negative sampling is the default. Use --hs 1 --negative 0 for hierarchical softmax, or --model softmax.",
    "binary save-vocab": "Train first. Then `w2vtui export` writes each format.",
    "word-ngrams": "To join words into phrases, use --phrases.",
    "verbose debug": "For lines of progress, use --plain.",
}
"""For flags that are more than another name for one of ours."""


def _write_sections(formatter: Any, entries: Iterable[tuple[str, tuple[str, str]]]) -> None:
    """Each entry is a section's title and a row. Sections stand in the order in which they first come."""
    sections: dict[str, list[tuple[str, str]]] = {}
    for title, row in entries:
        sections.setdefault(title, []).append(row)
    for title, rows in sections.items():
        with formatter.section(title):
            formatter.write_dl(rows, col_max=24)


class SectionedGroup(TyperGroup):
    """Lists each command under its `rich_help_panel`, which Typer itself heeds only in its slow, boxed help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width, commands = max(map(len, self.commands)), self.commands.items()
        entries = (
            (vars(one)["rich_help_panel"], (name.ljust(width), one.get_short_help_str(200))) for name, one in commands
        )
        _write_sections(formatter, entries)


class FlagsCommand(TyperCommand):
    """A command that has the corpus and model flags."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        entries = []
        for parameter in self.get_params(ctx):
            if row := parameter.get_help_record(ctx):
                section = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s"
                entries.append((section, row))
        _write_sections(formatter, sorted(entries, key=lambda entry: entry[0].startswith("For ")))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser would take -dim for the three flags -d, -i and -m."""
        options = [each for each in self.get_params(ctx) if each.param_type_name == "option"]
        flags = {name: each for each in options for name in (*each.opts, *each.secondary_opts)}
        rest = iter(args)
        while (argument := next(rest, "--")) != "--":
            name, has_value, _ = argument.partition("=")
            if name in flags:
                if not (has_value or vars(flags[name])["is_flag"]):
                    next(rest, None)
            elif name.startswith("-") and name != "-":
                if advice := _advice(name, flags):
                    ctx.fail(f"No such option: {visible(name)}. {advice}")
                if not name.startswith("--"):
                    ctx.fail(f"No such option: {visible(name)}")
        return super().parse_args(ctx, args)


class CorpusCommand(FlagsCommand):
    """One that also takes a corpus, so its help lists the samples."""

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        title = "Samples, which need no file"
        _write_sections(formatter, ((title, (PREFIX + name, sample.about)) for name, sample in SAMPLES.items()))


def _advice(name: str, flags: Iterable[str]) -> str:
    for names, advice in _ADVICE.items():
        if plain_name(name) in plain_name(names).split():
            return advice
    return f"Use {ours}." if (ours := our_name(name, flags)) else ""
