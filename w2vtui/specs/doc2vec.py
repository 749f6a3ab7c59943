"""Doc2Vec, which scripts train on tagged documents."""

from w2vtui.specs.setting import Setting
from w2vtui.specs.window import WindowSettings


class Doc2VecSettings(WindowSettings):
    """As in gensim, `sg` is 1 for DBOW and 0 for DM."""

    model = "doc2vec"
    model_class = "w2vtui.models.doc2vec:Doc2Vec"
    gensim_class = "gensim.models:Doc2Vec"
    title_prefix = "Doc2Vec "
    needs_tags = True

    dbow_words = Setting[int](int, 0, "In DBOW, 1 to train word vectors too.", 0, 1, lenient=True)

    @property
    def architecture(self) -> str:
        return "DM" if not self.sg else "DBOW with words" if self.dbow_words else "DBOW"

    @property
    def untrained_words(self) -> str:
        return "DBOW without dbow_words=1 leaves the word vectors at random." if self.architecture == "DBOW" else ""

    @property
    def cannot_record(self) -> str:
        return "Doc2Vec's steps are not recorded."
