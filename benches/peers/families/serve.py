"""One LightGBM model, imported by us and compiled by the peers, on a batch and row by row.

Compiling is not timed, and what it makes is kept beside the data.
"""

import ctypes
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from peers import real, recipes
from peers.run import Arrays, Run
from peers.workload import Peer, Quality, Workload, agree

Untyped = Any  # A value from a library that has no type information.


def booster(table: str, rounds: int, leaves: int) -> Arrays:
    """The text of a LightGBM `model`, and rows `x` that it was not fitted on."""
    import lightgbm as lgb

    is_flights = table == "flights"
    data = real.flights() if is_flights else recipes.trees(rows=100_000)
    x, new = data["x"], data["x_test"].astype(np.float64)
    if is_flights:
        # One delay in ten is unknown.
        x[::10, 4], new[::10, 4] = np.nan, np.nan
    settings = {"objective": "regression" if is_flights else "binary", "num_leaves": leaves}
    rows = lgb.Dataset(x, data["y"], categorical_feature=[6, 7, 8] if is_flights else [])
    text = lgb.train(settings | {"verbose": -1}, rows, rounds).model_to_string()
    return {"model": np.frombuffer(text.encode(), dtype=np.uint8), "x": np.ascontiguousarray(new)}


def model_file(run: Run) -> Path:
    path = Path(run.inputs, "model.txt")
    path.write_bytes(run.data["model"].tobytes())
    return path


def row_by_row(run: Run, library: str, function: Untyped) -> Arrays:
    loops = Path(run.outputs, "one_row.so")
    source = Path(__file__).parents[1] / "one_row.c"
    subprocess.run(
        ["gcc", "-O3", "-march=native", "-shared", "-fPIC", source, "-o", loops], check=True
    )
    x, predicted = run.data["x"], np.zeros(len(run.data["x"]))
    rows, out = (ctypes.c_void_p(array.ctypes.data) for array in (x, predicted))
    loop = ctypes.CDLL(str(loops))[library]
    run.time(partial(loop, function, rows, *map(ctypes.c_long, x.shape), out))
    return {"predicted": predicted}


def lleaves(run: Run) -> Arrays:
    from lleaves import Model

    model, is_batch = Model(model_file(run)), run.job == "batch"
    # Its manual advises one block of all trees for single rows. On the large model that takes
    # minutes to compile.
    block = 34 if is_batch or model.num_trees() > 100 else model.num_trees()
    model.compile(Path(run.inputs, f"lleaves-{block}.o"), fblocksize=block, fcodemodel="small")
    if not is_batch:
        return row_by_row(run, "lleaves", model._c_entry_func)
    return {"predicted": run.time(lambda: model.predict(run.data["x"], n_jobs=run.threads))}


def tl2cgen(run: Run, *, quantize: bool) -> Arrays:
    """It is told which way each branch usually goes, on the very rows that are timed."""
    import tl2cgen as tl
    from treelite.frontend import load_lightgbm_model

    library, rows = Path(run.inputs, f"tl2cgen-{quantize}.so"), tl.DMatrix(run.data["x"])
    if not library.exists():
        model, branches = load_lightgbm_model(model_file(run)), Path(run.outputs, "branches.json")
        tl.annotate_branch(model, rows, branches)
        settings = {"annotate_in": str(branches), "quantize": int(quantize), "parallel_comp": 8}
        tl.export_lib(model, "gcc", library, settings, nthread=1, options=["-march=native"])
    if run.job != "batch":
        return row_by_row(run, "tl2cgen", ctypes.CDLL(str(library)).predict)
    predictor = tl.Predictor(library, nthread=run.threads)
    return {"predicted": run.time(lambda: predictor.predict(rows)).ravel()}


def onedal(run: Run) -> Arrays:
    import lightgbm as lgb
    from daal4py.mb import convert_model

    model = convert_model(lgb.Booster(model_file=model_file(run)))
    return {"predicted": run.time(lambda: model.predict_proba(run.data["x"]))[:, 1]}


def mean(_: Run, result: Arrays) -> float:
    return float(result["predicted"].mean())


def workload(name: str, job: str, table: str, rounds: int, leaves: int) -> Workload:
    peers = [
        Peer("lleaves", lleaves, "compilers"),
        Peer("tl2cgen", partial(tl2cgen, quantize=False), "compilers"),
        Peer("tl2cgen quantized", partial(tl2cgen, quantize=True), "compilers"),
    ]
    # Python has no quick way to hand oneDAL one row, and its converter takes numeric splits.
    if job == "batch" and table != "flights":
        peers.append(Peer("oneDAL", onedal))
    return Workload(
        name=f"imported{name}-{job}",
        job=job,
        data=partial(booster, table, rounds, leaves),
        peers=peers,
        # oneDAL keeps its leaves in single precision.
        quality=Quality("mean prediction", mean, agree("predicted", relative=1e-5, absolute=1e-6)),
        must=2,
        goal=4,
        sweep=bool(name),
    )


MODELS = [("", "trees", 100, 31), ("-large", "trees", 200, 127), ("-flights", "flights", 100, 63)]
WORKLOADS = [
    workload(name, job, table, rounds, leaves)
    for name, table, rounds, leaves in MODELS
    for job in ("batch", "one")
]
