"""A generated table of five million training rows, on which `auto` is short of time."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROWS = 5_200_000
TEST_SHARE = 0.038


def write(path: Path) -> None:
    """Eight numbers and a category, with curves, interactions and noise of deviation 1."""
    import polars as pl

    random = np.random.default_rng(0)
    x = random.standard_normal((8, ROWS), dtype=np.float32)
    level, effects = random.integers(0, 20, ROWS), random.standard_normal(20).astype(np.float32)
    y = np.sin(2 * x[0]) + x[1] * x[2] + np.abs(x[3]) + (x[4] > 0.5) * x[5]
    y = y + effects[level] * (x[6] > 0) + random.standard_normal(ROWS, dtype=np.float32)
    levels = pl.Series([f"k{n}" for n in range(20)], dtype=pl.Categorical).gather(level)
    columns = {f"x{n}": column for n, column in enumerate(x)}
    pl.DataFrame({**columns, "c": levels, "y": y}).write_parquet(path, compression="uncompressed")


def compare(command: Path, models: dict[str, list[str]]) -> None:
    """Prints the test RMSE and the time of the command with each set of options."""
    with tempfile.TemporaryDirectory() as folder:
        write(data := Path(folder, "rows.parquet"))
        for name, options in models.items():
            arguments = ["--target", "y", "--test-size", str(TEST_SHARE), "--json", *options]
            run = json.loads(subprocess.check_output([command, "fit", data, *arguments]))
            print(f"{name}: RMSE {run['scores']['test']['rmse']:.4f} in {run['fit_seconds']:.1f} s")
