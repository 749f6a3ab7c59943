"""The lesson's pages and their words. A name such as {STEP} stands for that verb's key."""

from typing import Literal, NamedTuple


class Chapter(NamedTuple):
    name: str
    title: str
    copy: Literal["full", "sampling", "steady", "too_high"]
    """Which private copy it shows: an attribute of `OneSentence` or `TwoTopics`."""
    panels: tuple[str, ...]
    """Keys go to the first."""
    text: str
    """At most four lines of 76 columns."""
    more: str
    """Shown beside the text in a wide terminal, and in the help."""
    steps: bool = False
    """Whether steps can be taken here."""

    @property
    def on_topics(self) -> bool:
        return self.copy in ("steady", "too_high")


_PAIR = ("numbers", "vectors", "pairs", "plane")
_CORPUS = ("curve", "map", "all_vectors")
CHAPTERS = (
    Chapter(
        "Pairs",
        "A sentence becomes pairs",
        "full",
        ("pairs", "counts", "arcs"),
        "Word2vec learns from a guessing game: given a word, which words stand near it? Each word takes a turn as the "
        "centre, and makes a pair with each context word in its window. {LEFT} {RIGHT} choose a pair, {SPARSER} "
        "{DENSER} set the window, {FIND} types your own sentence, and {NEXT} turns the page.",
        "These pairs are all that the model ever sees of the text: it has no grammar and no dictionary. Two words "
        "whose rows of counts look alike keep the same company, and will end with vectors that look alike. This form "
        "of the game, in which the centre predicts the context, is called skip-gram.",
    ),
    Chapter(
        "Vectors",
        "Each word has two vectors",
        "full",
        ("vectors", "pairs", "plane"),
        "The whole model is this table. A word has a vector u for when it is the centre, and a vector v for when it "
        "is the context. They start as random numbers that mean nothing. To follow an example from a book, press "
        "{INPUT} and type its numbers, on this page or any of the next four.",
        "A real model has a hundred or more numbers in each vector. Two can be drawn, and the arithmetic is the same. "
        "After training, the u are kept as the word vectors. Type the centre's u, then the observed word's v, then "
        "the other v in the table's order, as in  1 0; 2 0; 0 1; -1 0",
    ),
    Chapter(
        "Scores",
        "Score every word against the centre",
        "full",
        _PAIR,
        "To guess the context, the model scores every word: it multiplies the centre's u by that word's v, number by "
        "number, and adds. This dot product is high if the two point the same way, zero if they are at right angles, "
        "and negative if they point apart.",
        "Only one u takes part, the centre's, and it meets every v. Books often write this as a one-hot row times one "
        "matrix, which just picks out u, and then times a second matrix, whose columns are the v. The result is the "
        "same list of scores.",
    ),
    Chapter(
        "Softmax",
        "Softmax turns scores into probabilities",
        "full",
        _PAIR,
        "A score can be any number, but probabilities must be positive and add up to 1. So raise e to the power of "
        "each score, and divide by the sum of them all. The words now share one whole: if one is to get more, the "
        "others must get less.",
        "Only the differences between scores matter: a lead of 1 makes a word 2.72 times as likely, wherever the two "
        "scores lie. To start from scores, press {INPUT} and type them, the observed word's first:  "
        "scores 2 0 -1",
    ),
    Chapter(
        "Loss",
        "The loss is the model's surprise",
        "full",
        _PAIR,
        "The sentence tells us which word was really there. The loss is minus the natural log of the probability "
        "that this word was given: 0 for a sure, right guess, and ever larger as the probability falls. Training "
        "lowers the mean loss over all of the pairs.",
        "A model that knows nothing gives each of n words 1/n, and so has a loss of log n. To see it, press {INPUT} "
        "and type  zero  to set every v to zero, which is how word2vec itself begins. This loss is also called the "
        "cross-entropy.",
    ),
    Chapter(
        "Step",
        "One gradient step",
        "full",
        (*_PAIR, "curve"),
        "A word's error is its probability less what it should be: 1 if observed, or else 0. The gradient points to "
        "more loss, so each vector steps the other way, by the rate times its gradient. {STEP} shows the gradient, "
        "{STEP} again takes the step, and {UNDO} takes it back.",
        "The observed word's v is pulled along u, and every other v is pushed back by as much as it was believed in. "
        "u moves away from the v that it expected, which is the mean of all v weighted by their probabilities, and "
        "towards the v that was observed. {FORWARD} takes ten steps on pairs from all over the sentence.",
        steps=True,
    ),
    Chapter(
        "Training",
        "Many steps make meaning",
        "steady",
        _CORPUS,
        "Training is that same step, on pair after pair. Here are 120 sentences such as 'baker serves the cheese' and "
        "'admin boots the router', and the u of their 19 words. Press {PLAY} and watch. Bread, rice and soup never "
        "share a sentence, yet they gather, because they predict the same words.",
        "The colours are for you: the model is never told of topics. The loss levels off well above zero, and no "
        "model could reach zero, since 'chef' is followed by 'cooks' in one sentence and by 'eats' in the next. "
        "{RESET} goes back to the start, and {STEP} takes one step at a time.",
        steps=True,
    ),
    Chapter(
        "Rate",
        "Too high a rate",
        "too_high",
        _CORPUS,
        "Why not take bigger steps? Press {PLAY} to train two models on the same pairs from the same start, yours at "
        "a high rate and the other at 0.1. A big step fits its own pair and spoils the rest, so the words jump about "
        "and the loss stays higher. Press {LESS} a few times, and it settles.",
        "The pairs disagree, so the gradients never fall to zero, and the vectors go on shaking by an amount that "
        "follows the rate. A high rate is quicker at first and a low one ends better, which is why real training "
        "lowers the rate as it goes. {MORE} doubles it: see how little it takes to blow up.",
        steps=True,
    ),
    Chapter(
        "Negatives",
        "Negative sampling: a cheaper game",
        "sampling",
        _PAIR,
        "Softmax scores every word for every pair, and a real vocabulary has a million. So ask an easier question: is "
        "this pair real? Score the observed word and a few noise words, make each score a probability with the "
        "sigmoid σ(x) = 1/(1+exp(−x)), and step with {STEP}. Next, try: w2vtui demo",
        "Noise words are drawn in proportion to their count to the power 0.75, and a draw of the observed word is "
        "left out. Only these few v move, however large the vocabulary. It is what  w2vtui train  does by default, "
        "with five noise words, and its Trace screen shows such steps on your own text.",
        steps=True,
    ),
)
