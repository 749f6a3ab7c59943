import numpy as np
from support import settings_for

from w2vtui.analysis.neighbours import neighbours, similarity
from w2vtui.tui.scene import cosine


def listed(ui):
    return [line.split()[0] for line in ui.panel("near").splitlines()[1:]]


async def test_the_words_screen(drive, make_run, size, screenshot):
    async with drive(make_run(), size=size, start="words") as ui:
        assert ui.text == screenshot


async def test_a_sum_then_a_neighbour_then_back(drive, make_run, make_embedding):
    found = [one.word for one in neighbours(make_embedding(), "king - man + woman", 50)]
    async with drive(make_run(), start="words") as ui:
        await ui.press("/", *"king - man + wo", "tab", "enter")
        assert listed(ui) == found
        await ui.press("down", "enter")
        assert f"neighbours  {found[1]}" in ui.text
        await ui.press("b")
        assert listed(ui) == found


async def test_completion_offers_the_commonest_first_and_a_miss_offers_spellings(drive, make_run):
    async with drive(make_run(), start="words") as ui:
        await ui.press("/", *"pr")
        await ui.until("tab prince  princess")
        await ui.press("ctrl+u", *"plto", "left", "left", "e", "enter")
        assert "'pleto' is not in the vocabulary. Near spellings: plato" in " ".join(ui.panel("near").split())


async def test_pair_similarity(drive, make_run, make_embedding):
    async with drive(make_run(), start="words") as ui:
        await ui.press("v", *"citric", "enter")
        assert ui.panel("pair").split()[:2] == ["citric", cosine(similarity(make_embedding(), "acid", "citric"))]


async def test_fasttext_shows_the_ngrams_of_an_unseen_word(drive, make_run, make_embedding):
    settings = settings_for(model="fasttext", sg=1, negative=5, vector_size=16, epochs=5, min_n=3, max_n=3, bucket=64)
    table = np.random.default_rng(0).normal(size=(64, 16)).astype(np.float32)
    async with drive(make_run(embedding=make_embedding(settings, tables={"ngrams": table})), start="words") as ui:
        await ui.press("/", *"moony", "enter", "shift+tab")
        assert "unseen" in ui.text and len(listed(ui)) == 40
        assert {line.split()[0] for line in ui.panel("ngrams").splitlines()[1:]} == {"<mo", "moo", "oon", "ony", "ny>"}


async def test_only_panels_on_show_are_worked_out(drive, make_run):
    async with drive(make_run(), start="words") as ui:
        assert not ui.panel("contexts")
        await ui.press("shift+tab")
        assert "model" in ui.panel("contexts") and "model" in ui.text


async def test_the_mouse_opens_the_screen_and_follows_a_word_which_can_be_pinned(drive, make_run):
    async with drive(make_run()) as ui:
        await ui.pilot.click(offset=(12, 1))
        await ui.until("similarity  to acid")
        third = listed(ui)[2]
        await ui.pilot.double_click(offset=(5, 6))
        await ui.until(f"similarity  to {third}")
        await ui.press("a", "1")
        assert ui.panel("near").split()[0] == third
