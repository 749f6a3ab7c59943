from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import settings_for

from w2vtui.analysis.neighbours import neighbours, similarity
from w2vtui.tui.scene import cosine
from w2vtui.vectors.embedding import Embedding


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


async def test_a_list_is_never_summed(drive, make_run):
    async with drive(make_run(), start="words") as ui:
        await ui.press("v", *"duke kant - plato", "enter")
        assert [line.split("  ")[0] for line in ui.panel("pair").splitlines()[:2]] == ["duke", "kant - plato"]
        await ui.press("/", *"comet ester", "enter")
        assert "similarity  to comet" in ui.text and ui.panel("pair").startswith("ester ")
        await ui.press("1", "/", *"duke crown", "enter")
        assert ui.app.scene.pinned()[:2] == ("duke", "crown")


@pytest.mark.filterwarnings("ignore::w2vtui.errors.Notice")
async def test_fasttext_shows_the_ngrams_of_an_unseen_word(drive, make_run, make_embedding):
    settings = settings_for(model="fasttext", sg=1, negative=5, vector_size=16, epochs=5, min_n=3, max_n=3, bucket=64)
    table = np.random.default_rng(0).normal(size=(64, 16)).astype(np.float32)
    async with drive(make_run(embedding=make_embedding(settings, tables={"ngrams": table})), start="words") as ui:
        await ui.press("/", *"moony", "enter", "shift+tab")
        assert "unseen" in ui.text and len(ui.app.page.query_one("#near").view.picks) == 40
        assert {line.split()[0] for line in ui.panel("ngrams").splitlines()[1:]} == {"<mo", "moo", "oon", "ony", "ny>"}
        assert "3 of 5 n-grams" in ui.panel("near") and ui.panel("ngrams").count("untrained") == 2
        await ui.press("/", *"zqxj", "enter")
        assert "none of its n-grams" in " ".join(ui.panel("near").split()) and "0 of 4 trained" in ui.text
        for screen in "13":
            await ui.press(screen, "/", *"moony", "enter")
            assert "moony is unseen: 3 of 5" in ui.text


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


async def test_why_shows_shared_contexts_and_their_sentences(drive, make_run, size, screenshot):
    async with drive(make_run(), size=size, start="words") as ui:
        await ui.press("down", "w")
        await ui.press("down")
        assert ui.text == screenshot
        other, context = listed(ui)[1], ui.panel("shared").splitlines()[2].split()[0]
        for id, word in ("first", "acid"), ("second", other):
            assert {word, context} <= set(ui.panel(id).splitlines()[0].split())
        assert ui.text.count(f"with {context}") == 2
        await ui.press("b", "w")
        await ui.press("down", "enter")
        assert f"neighbours  {context}" in ui.text


async def test_why_keeps_odd_words_as_text_and_a_far_context_in_sight(drive, make_run, make_embedding):
    words = ["oak", "elm", "[/url]", "\x1b[2J", "特許許可局" * 3, "x" * 30, "y" * 30, "the", "ash"]
    text = np.array([2, 5, 4, 0, 3, -1, 3, 1, 6, 6, 2, -1] * 9 + [7] * 500, np.int32)
    embedding = replace(make_embedding(words=words), text=text, counts=np.bincount(text + 1, minlength=10)[1:])
    async with drive(make_run(embedding=replace(embedding, gaps=np.arange(5, 108, 12))), start="words") as ui:
        await ui.press("/", *"oak elm", "enter", "tab", "w")
        assert ui.panel("first").strip() == r"[/url] … oak \x1b[2J …"
        assert ui.panel("second").strip() == r"\x1b[2J elm … [/url]"
        assert "from the text; … marks" in ui.text
        await ui.press("v", *"ash", "enter", "w")
        assert "as the model predicts" in ui.text and "'ash' is not in what the run keeps" in ui.text


async def test_why_for_bare_vectors_gives_common_neighbours(drive):
    Path("v.txt").write_text("oak 1 0 0\nelm 0.9 0.1 0\nash 0.8 0.3 0\ntin -1 0 1\n")
    async with drive("v.txt", start="words") as ui:
        await ui.press("/", *"oak", "enter", "w")
        assert "no contexts are known" in ui.text and ui.app.page.current.view.picks == ["ash"]


async def test_doc2vec_switches_to_its_documents(drive, make_run, make_embedding):
    documents = Embedding(["doc1", "doc2", "doc3"], np.array([[1, 0], [0, 1], [1, 0.1]], np.float32))
    async with drive(make_run(embedding=replace(make_embedding(), documents=documents)), start="words") as ui:
        await ui.press("D", "/", *"doc1", "enter")
        assert listed(ui) == ["doc3", "doc2"] and "document 1 of 3" in ui.text
        await ui.press("D")
        assert "neighbours  acid" in ui.text
