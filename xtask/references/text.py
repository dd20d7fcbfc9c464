"""Stores scikit-learn's TF-IDF vectors of a few texts, and its projections of a small matrix."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

TRAIN = [
    "The cat sat on the mat, the end.",
    "A dog sat on a log",
    "the cat and the dog",
    "A dog sat on a log",
    "Über-cat: 9 lives!",
]
NEW = ["THE CAT the cat", "unknown words", "a mat on a dog"]
WORD = r"\w+"
VECTORIZERS = {
    "words": TfidfVectorizer(token_pattern=WORD),
    "pairs": TfidfVectorizer(token_pattern=WORD, ngram_range=(1, 2), min_df=2, sublinear_tf=True),
    "characters": TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3)),
}

stored: dict[str, Any] = {"train": TRAIN, "new": NEW}
for name, vectorizer in VECTORIZERS.items():
    vectorizer.fit(TRAIN)
    stored[name] = [vectorizer.transform(t).toarray().ravel().tolist() for t in (TRAIN, NEW)]

matrix = np.random.default_rng(0).normal(1, 2, (10, 4)).clip(0).round(2)
stored["matrix"] = matrix.ravel().tolist()
stored["pca"] = PCA(3).fit_transform(matrix).ravel().tolist()
stored["svd"] = TruncatedSVD(3, algorithm="arpack").fit_transform(matrix).ravel().tolist()

path = Path(__file__).parents[2] / "crates/preprocess/tests/data/text.json"
path.write_text(json.dumps(stored, separators=(",", ":")) + "\n")
