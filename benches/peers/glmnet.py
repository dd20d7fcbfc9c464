"""glmnet, which runs in R on one thread. It is a peer only where it is installed.

It is timed inside R, from a ready grid and a column-major matrix, dense or sparse. Its memory is
not measured.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from peers.run import Arrays, Run
from peers.workload import Peer

# Holds the version, or nothing, so that the peers' processes need not each start R to ask.
VERSION = "FITWRIGHT_GLMNET_VERSION"


def peer(work: Callable[[Run], Arrays]) -> list[Peer]:
    """A peer that is named for its version, or none."""
    if VERSION not in os.environ:
        os.environ[VERSION] = _installed_version()
    return [Peer(f"glmnet-{os.environ[VERSION]}", work)] if os.environ[VERSION] else []


def fit(
    run: Run,
    family: str,
    penalties: ArrayLike,
    thresh: float,
    folds: int = 0,
    *,
    sparse: Any = None,  # noqa: ANN401 (SciPy has no types)
    offset: ArrayLike | None = None,
) -> Arrays:
    """The `slopes` and `intercepts` for each penalty or class, and the penalties `fitted`.

    With contiguous `folds`, they are those of the best penalty alone. A `sparse` matrix, by
    column, takes the place of the run's `x`.
    """
    x = run.data["x"] if sparse is None else sparse
    parts = {"y": run.data["y"], "penalties": penalties, "offset": offset}
    if sparse is None:
        parts["x"] = x.T
    else:
        parts |= {"rows": sparse.indices, "starts": sparse.indptr}
        parts |= {"values": sparse.data, "shape": sparse.shape}
    request = {"family": family, "thresh": thresh, "folds": folds}
    request["l1_ratio"] = run.settings.get("l1_ratio", 1)
    request |= {"repeats": run.repeats, "most_seconds": run.most_seconds}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, values in parts.items():
            if values is not None:
                np.ascontiguousarray(values, np.float64).tofile(folder / part)
        (folder / "request").write_text("".join(f"{k}: {v}\n" for k, v in request.items()))
        subprocess.run(["Rscript", Path(__file__).resolve().with_suffix(".R"), folder], check=True)
        seconds, terms, fitted = (np.fromfile(folder / n) for n in ("seconds", "terms", "fitted"))
    run.record(seconds.tolist())
    table = terms.reshape(-1, x.shape[1] + 1)
    return {"slopes": table[:, 1:], "intercepts": table[:, 0], "fitted": fitted}


def _installed_version() -> str:
    if shutil.which("Rscript") is None:
        return ""
    ask = ["Rscript", "-e", "cat(format(packageVersion('glmnet')))"]
    return subprocess.run(ask, capture_output=True, text=True).stdout
