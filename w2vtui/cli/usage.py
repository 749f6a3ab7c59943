"""Help in sections, and a pointer from another trainer's flag to ours.

Contexts and formatters are typed Any, since their classes are Click's in some versions of Typer and private in others.
"""

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup

from w2vtui.corpus.samples import PREFIX, SAMPLES
from w2vtui.launch.flags import SECTIONS
from w2vtui.specs.other_names import our_name, plain_name
from w2vtui.specs.settings import SPECS, all_settings
from w2vtui.text import visible

_COMMAND_SECTIONS = {
    "Train": "demo train sweep python",
    "Watch and steer a run": "attach status pause continue rate checkpoint stop resume",
    "Look into vectors": "explore similar trace learn eval compare",
    "Use vectors": "export embed predict merge",
}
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


def _write_section(formatter: Any, title: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(title):
            formatter.write_dl(rows, col_max=24)


def _flag_sections() -> dict[str, list[str]]:
    """The options' own sections. A setting stands under the models that have it, or Model if at most one lacks it."""
    sections = {title: list(options) for title, options in SECTIONS.items()}
    sections["Corpus"] = ["corpus", *sections.pop("Reading the corpus")]
    sections["Model"].insert(0, "model")
    for name, by_model in all_settings().items():
        title = "Model" if len(by_model) >= len(SPECS) - 1 else f"For {', '.join(by_model)}"
        sections.setdefault(title, []).append(name)
    return sections


class SectionedGroup(TyperGroup):
    """Lists the commands by job. Typer has sections only in its slow, boxed help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        rows = {name: (name.ljust(width), command.get_short_help_str(200)) for name, command in self.commands.items()}
        for title, names in _COMMAND_SECTIONS.items():
            _write_section(formatter, title, [rows.pop(name) for name in names.split() if name in rows])
        _write_section(formatter, "Other commands", list(rows.values()))


class FlagsCommand(TyperCommand):
    """A command that has the corpus and model flags."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        rows = {each.name: row for each in self.get_params(ctx) if (row := each.get_help_record(ctx))}
        sections = {title: [rows.pop(n) for n in names if n in rows] for title, names in _flag_sections().items()}
        for title, part in {"Corpus": sections.pop("Corpus"), "Options": list(rows.values()), **sections}.items():
            _write_section(formatter, title, part)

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
        rows = [(PREFIX + name, sample.about) for name, sample in SAMPLES.items()]
        _write_section(formatter, "Samples, which need no file", rows)


def _advice(name: str, flags: Iterable[str]) -> str:
    for names, advice in _ADVICE.items():
        if plain_name(name) in plain_name(names).split():
            return advice
    return f"Use {ours}." if (ours := our_name(name, flags)) else ""
