"""Steps that derive columns: counts of n-grams, projections and selection."""

from functools import partial

import numpy as np

from peers import recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree, no_lower


def sentences(rows: int, words: int) -> Arrays:
    """Lines of `text`, of about so many made-up words, which are as frequent as 1/(rank + 3)."""
    random = np.random.default_rng(0)
    letters = np.array(list("etaoinshrdlucmfwypvbgk"))
    vocabulary = np.array(
        ["".join(random.choice(letters, n)) for n in random.integers(2, 10, 50_000)]
    )
    frequency = 1 / (np.arange(len(vocabulary)) + 3)
    ends = np.cumsum(3 + random.poisson(words - 3, rows))
    drawn = random.choice(vocabulary, ends[-1], p=frequency / frequency.sum())
    text = "\n".join(" ".join(line).capitalize() for line in np.split(drawn, ends[:-1]))
    return {"text": np.frombuffer(text.encode(), dtype=np.uint8)}


def tfidf(run: Run) -> Arrays:
    from sklearn.feature_extraction.text import TfidfVectorizer

    lines = run.data["text"].tobytes().decode().split("\n")
    if longest := run.settings["characters"]:
        vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, longest))
    else:
        vectorizer = TfidfVectorizer(ngram_range=(1, run.settings["words"]))
    return {"found": np.array([run.time(lambda: vectorizer.fit_transform(lines)).sum()])}


def project(module: str, run: Run) -> Arrays:
    from importlib import import_module

    is_sparse = run.job == "truncated-svd"
    x = run.sparse("x") if is_sparse else run.data["x"]
    kind = getattr(import_module(module), "TruncatedSVD" if is_sparse else "PCA")
    step = kind(run.settings["count"], random_state=0)
    return {"found": np.array([np.square(run.time(lambda: step.fit_transform(x))).sum()])}


def select(run: Run) -> Arrays:
    from sklearn.feature_selection import SelectKBest, f_regression

    step = SelectKBest(f_regression, k=run.settings["count"])
    kept = run.time(lambda: step.fit_transform(run.data["x"], run.data["y"]))
    return {"found": np.array([np.square(kept).sum()])}


def found(_: Run, result: Arrays) -> float:
    return float(result["found"][0])


def counting(name: str, data: partial[Arrays], words: int = 0, characters: int = 0) -> Workload:
    return Workload(
        name=name,
        job="tfidf",
        data=data,
        settings={"words": words, "characters": characters},
        peers=[Peer("scikit-learn", tfidf)],
        quality=Quality("sum of the cells", found, agree("found", relative=1e-9)),
        must=5,
        goal=10,
        sweep=True,
    )


def keeping(name: str, data: partial[Arrays], *peers: Peer) -> Workload:
    return Workload(
        name=name,
        data=data,
        settings={"count": 20},
        peers=list(peers),
        quality=Quality("squares kept", found, no_lower(relative=1e-9)),
        sweep=True,
    )


NUMBERS = partial(recipes.linear, rows=200_000, columns=100)
PROJECTION = Peer("scikit-learn", partial(project, "sklearn.decomposition"))

WORKLOADS = [
    counting("tfidf-words", partial(sentences, 100_000, 15), words=1),
    counting("tfidf-word-pairs", partial(sentences, 5_000, 200), words=2),
    counting("tfidf-characters", partial(sentences, 30_000, 15), characters=4),
    keeping(
        "pca", NUMBERS, PROJECTION, Peer("oneDAL", partial(project, "sklearnex.decomposition"))
    ),
    keeping("truncated-svd", partial(recipes.sparse, 50_000, 20_000, 40), PROJECTION),
    keeping("select-best", NUMBERS, Peer("scikit-learn", select)),
]
