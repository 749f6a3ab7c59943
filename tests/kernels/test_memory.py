"""Kernels read no memory that has been freed, or that was never written."""

import os
import subprocess
import sys

PROGRAM = """
import hashlib, numpy as np, w2vtui
from gensim.models.doc2vec import TaggedDocument

texts = np.random.default_rng(0).integers(40, size=(60, 300)).astype(str).tolist()
documents, small = [TaggedDocument(words, [n]) for n, words in enumerate(texts)], {"vector_size": 20, "workers": 1}
results = [kind(texts, epochs=1, **small).wv.vectors for kind in (w2vtui.Word2Vec, w2vtui.GloVe)]
results.append(w2vtui.Word2Vec(w2vtui.Phrases(texts, threshold=0.1)[texts], sg=1, hs=1, **small).wv.vectors)
for dm in 0, 1:
    model = w2vtui.Doc2Vec(documents, dm=dm, hs=1, epochs=2, sample=0, **small)
    results += [model.dv.vectors, model.infer_vectors(texts)]
print([hashlib.sha256(each).hexdigest() for each in results])
"""


def test_results_are_the_same_when_glibc_scribbles_on_such_memory():
    plain, scribbled = (
        subprocess.run([sys.executable, "-c", PROGRAM], env=os.environ | more, capture_output=True, check=True).stdout
        for more in ({}, {"MALLOC_PERTURB_": "171"})
    )
    assert plain == scribbled
