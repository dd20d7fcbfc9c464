"""Scores the command and its peers on the same rows, and prints a table of their losses."""

import argparse
import json
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error

from accuracy import large
from accuracy.peers import PEERS, Outputs
from accuracy.tables import TABLES, Table

CACHE = Path(__file__).with_name("peers.json")
MODELS = {
    "plain": ["--model", "boost", "--no-derive", "--set", "l2=1"],
    "boost": ["--model", "boost"],
    "auto": [],
}
"""Our options. The plain booster has no derived columns, and trees that neither vary nor shrink."""


def loss(table: Table, truth: pd.Series, outputs: Outputs) -> float:
    """The RMSE, or the log loss of probabilities whose columns are the classes in order."""
    measure = root_mean_squared_error if table.task == "regression" else log_loss
    return float(measure(truth, outputs))


def ours(
    command: Path, options: list[str], table: Table, rows: pd.DataFrame
) -> tuple[float, float]:
    """The command's loss on the test rows, which it reads from a CSV file, and its time to fit."""
    with tempfile.TemporaryDirectory() as folder:
        data, predictions = Path(folder, "data.csv"), Path(folder, "predictions.csv")
        rows.to_csv(data, index=False)
        arguments = ["--target", table.target, "--task", table.task, "--split-column", "split"]
        arguments += ["--time", table.time or "none", "--predictions", str(predictions), "--json"]
        printed = subprocess.check_output([command, "fit", data, *arguments, *options])
        test = pd.read_csv(predictions).query("split == 'test'")
    proba = test.filter(like="proba_").sort_index(axis=1)
    outputs = test["prediction"] if table.task == "regression" else proba
    return loss(table, test["target"], outputs.to_numpy()), json.loads(printed)["fit_seconds"]


def theirs(peer: str, table: Table, rows: pd.DataFrame, may_run: bool) -> float:
    """A peer's loss from the cache. One that is not there is measured if it may be, or is NaN."""
    cache = json.loads(CACHE.read_text())
    if may_run and table.name not in cache.get(peer, {}):
        run, package = PEERS[peer]
        train, test = (rows[rows["split"] == s].drop(columns="split") for s in ("train", "test"))
        measured = loss(table, test[table.target], run(table, train, test))
        cache.setdefault(peer, {})[table.name] = {"loss": measured, "version": version(package)}
        CACHE.write_text(json.dumps(cache, indent=1, sort_keys=True) + "\n")
    return float(cache.get(peer, {}).get(table.name, {}).get("loss", np.nan))


def report(losses: pd.DataFrame) -> str:
    """A Markdown table. Its last row compares with the last column that has every result."""
    losses = losses.dropna(axis=1, how="all")
    lines = [["Table", *losses.columns], ["---"] * (1 + losses.shape[1])]
    lines += [[str(name), *(f"{v:.5g}" for v in row)] for name, row in losses.iterrows()]
    complete = list(losses.dropna(axis=1).columns)
    if complete:
        ratios = np.exp(np.log(losses.div(losses[complete[-1]], axis=0)).mean(skipna=False))
        lines.append([f"Over {complete[-1]}, geometric mean", *(f"{r:.3f}" for r in ratios)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask accuracy", description=__doc__)
    parser.add_argument("--command", type=Path, required=True, help="the built command")
    parser.add_argument("tables", nargs="*", help="by default, those that are kept for judging")
    parser.add_argument("--development", action="store_true", help="the other tables instead")
    parser.add_argument("--rows", type=int, help="train on only so many rows, without the peers")
    parser.add_argument("--large", action="store_true", help="five million generated rows instead")
    parser.add_argument("--seconds", default="30", help="the budget of auto; inf for no clock")
    parser.add_argument(
        "--models", nargs="*", default=list(MODELS), choices=MODELS, help="which of ours to run"
    )
    parser.add_argument(
        "--run", nargs="+", default=[], choices=PEERS, help="peers to measure where not cached"
    )
    given = parser.parse_args()
    if unknown := set(given.tables) - {table.name for table in TABLES}:
        parser.error(f"no table {', '.join(unknown)}; there are {[t.name for t in TABLES]}")
    names = given.tables or [t.name for t in TABLES if t.judges != given.development]
    options = MODELS | {"auto": ["--seconds", given.seconds]}
    if given.large:
        large.compare(given.command, {name: options[name] for name in given.models})
        return

    peers = [] if given.rows else list(PEERS)
    losses, seconds = {}, {}
    for table in (table for table in TABLES if table.name in names):
        print(table.name, file=sys.stderr)
        rows = table.load()
        if given.rows:
            train, test = (rows[rows["split"] == side] for side in ("train", "test"))
            rows = pd.concat([train.tail(given.rows), test])
        own = {name: ours(given.command, options[name], table, rows) for name in given.models}
        seconds[table.name] = {name: result[1] for name, result in own.items()}
        losses[table.name] = {
            **{name: result[0] for name, result in own.items()},
            **{peer: theirs(peer, table, rows, peer in given.run) for peer in peers},
        }
    print(report(pd.DataFrame(losses).T))
    if given.models:
        print(f"\nSeconds to fit\n{pd.DataFrame(seconds).T.round(2).to_string()}")


main()
