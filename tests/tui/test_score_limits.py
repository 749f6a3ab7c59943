"""Scores that were taken among different numbers of words."""

from w2vtui.runs import events


async def test_scores_with_two_limits_get_a_labelled_plot_each(drive, make_run):
    scores = [events.Measure({"analogies": n / 20}, words=n * 1e6) for n in range(1, 6)]
    runs = make_run("old", extra=scores), make_run("new", extra=scores, scored_words=300_000)
    async with drive(*runs, size=(160, 80), start="runs") as ui:
        await ui.until("300,000 words")
        assert "30,000 words" in ui.text
