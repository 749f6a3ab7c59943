"""The window kernel in plain NumPy, and small models to try both on."""

from collections import Counter

import numpy as np
from scipy.special import expit, log_expit

from w2vtui import FastText
from w2vtui.models.window.trainer import WindowTrainer
from w2vtui_kernels.window.tile_shape import BATCH, TOP, pull_limits

WORDS = [a + b for a in ("oak", "elm", "fir", "ash", "yew") for b in ("", "s", "en", "wood", "grove")]


def terms(u, v, targets, weights):
    """The loss of every input against every output, and its gradient by the scores. `targets` of `weights` are true."""
    z = u @ v.T
    return -(targets * log_expit(z) + (weights - targets) * log_expit(-z)).sum(), weights * expit(z) - targets


def groups_of(model, pairs, inputs, noise):
    """A tile's groups in order, each as its outputs and their (target, weight) for each of its inputs.

    `pairs` has, for each target position, its word and the inputs that predict it.
    """
    wv, first_top = model.wv, max(0, len(model.wv) - 1 - TOP)
    top = np.zeros((2, inputs, len(wv) - 1 - first_top))
    for word, users in pairs:
        own = []
        for node, code in (
            zip(wv.get_vecattr(word, "point"), wv.get_vecattr(word, "code"), strict=True) if model.hs else ()
        ):
            if node >= first_top:
                top[:, users, node - first_top] += [[1 - int(code)], [1]]
            else:
                own.append((("syn1", node), 1 - int(code)))
        own += [(("syn1neg", word), 1)] if model.negative else []
        yield [name for name, _ in own], users, np.array([label for _, label in own]), 1
    if model.hs:
        yield [("syn1", node) for node in range(first_top, len(wv) - 1)], list(range(inputs)), *top
    for first, drawn in enumerate(noise if model.negative else ()):
        users = list(range(first, inputs, len(noise)))
        counts = [[sum(i in others and word != n for word, others in pairs) for n in drawn] for i in users]
        yield [("syn1neg", n) for n in drawn], users, 0, np.array(counts) * model.negative / len(drawn)


def twin(model, words, windows, positions, noise, rate, tags=None):
    """One tile, straight on the model's arrays.

    `windows` has the positions around each, `tags` the rows of each one's tags, and `noise` a row a set.
    """
    wv, (word_limit, node_limit) = model.wv, pull_limits(rate)
    whole = getattr(wv, "vectors_vocab", wv.vectors)

    def units(word):
        return [whole[word], *(wv.vectors_ngrams[b] for b in (() if whole is wv.vectors else wv.buckets_word[word]))]

    tagged = [tags[t] if tags else [] for t in positions]
    skip_gram = model.sg and not tags
    if skip_gram:
        made_of = [[words[t]] for t in positions]
        pairs = [
            (word, [i for i, t in enumerate(positions) if t in around])
            for word, around in zip(words, windows, strict=True)
        ]
    else:
        made_of = [[words[at] for at in windows[t]] for t in positions]
        pairs = [(words[t], [i] if windows[t] or tagged[i] else []) for i, t in enumerate(positions)]
    rows = [[row for word in each for row in units(word)] for each in made_of]
    rows = [each + [model.dv.vectors[t] for t in own] or [0 * whole[0]] for each, own in zip(rows, tagged, strict=True)]
    summed = not model.sg and not model.cbow_mean
    u = np.array([np.sum(each, 0) if summed else np.mean(each, 0) for each in rows], float)

    batches, size = [[]], 0
    for group in groups_of(model, pairs, len(u), noise):
        if group[0] and group[1]:
            batches[-1].append(group)
            size += len(group[0]) * len(group[1])
            if size >= BATCH:
                batches, size = [*batches, []], 0
    loss, changes, input_pulls, pulls = 0, np.zeros_like(u), np.zeros(len(u)), Counter()
    for batch in batches:
        copies = [np.array([getattr(model, table)[row] for table, row in names], float) for names, *_ in batch]
        for (names, users, targets, weights), v in zip(batch, copies, strict=True):
            part, gradient = terms(u[users], v, targets, weights)
            loss, errors = loss + part, -rate * gradient
            changes[users] += errors @ v
            input_pulls[users] += abs(errors).sum(1)
            for (table, row), error in zip(names, errors.T, strict=True):
                pulls[table, row] += abs(error).sum()
                limit = node_limit if table == "syn1" else word_limit
                getattr(model, table)[row] += limit / max(limit, pulls[table, row]) * (error @ u[users])

    for each, pull in zip(made_of, input_pulls, strict=True):
        for word in each:
            pulls[word] += pull
    for each, change, parts in zip(made_of, changes, rows, strict=True):
        for word in each:
            for row in units(word):
                row += word_limit / max(word_limit, pulls[word]) * change / (len(parts) if summed else 1)
    for own, pull, parts in zip(tagged, input_pulls, rows, strict=True):
        for tag in own:
            pulls["tag", tag] += pull / len(parts)
    for own, change, parts in zip(tagged, changes, rows, strict=True):
        for tag in own:
            scale = word_limit / max(word_limit, *(pulls["tag", each] for each in own))
            model.dv.vectors[tag] += scale * change / (len(parts) if summed else 1)
    return loss


def window_twin(model, window, middle, negatives, rate):
    windows = [[at for at in range(len(window)) if at != middle == t] for t in range(len(window))]
    return twin(model, window, windows, range(len(window)), [negatives], rate)


def untrained(kind, seed, **settings):
    model = kind(min_count=1, workers=1, **settings, **({"bucket": 200} if kind is FastText else {}))
    model.build_vocab_from_freq({word: 100 // rank + 1 for rank, word in enumerate(WORDS, 1)})
    for table in WindowTrainer(model).tables.values():
        table[:] = np.random.default_rng([seed, len(table), model.hs]).normal(0, model.vector_size**-0.25, table.shape)
    return model


def assert_same_tables(ours, theirs, tolerance=2e-5):
    for name, table in WindowTrainer(ours).tables.items():
        np.testing.assert_allclose(table, WindowTrainer(theirs).tables[name], atol=tolerance, err_msg=name)


def windows_of(plan):
    """For each position, the positions around it."""
    return [
        [at for at in range(max(begin, t - reach), min(end, t + reach + 1)) if at != t]
        for t, (begin, end, reach) in enumerate(zip(plan.begins, plan.ends, plan.reaches, strict=True))
    ]
