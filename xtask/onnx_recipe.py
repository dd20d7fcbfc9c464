"""Runs the manual's Python recipe for ONNX on an untidy table, against `fitwright predict`."""

import contextlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

MANUAL = Path(__file__).parents[1] / "docs/onnx.md"
ROWS = 900
# Each column's spellings in training, and those that only new rows have.
CELLS = {
    "veneer": (["None", "Brick", "Stone", "NA", "unknown"], ["BRICK", " Stone ", "stone", ""]),
    "zip": (["02134", "10001", "00501", "90210"], ["2134", "10001.0", "501.0"]),
    "sex": (["Male", "Male", "Male", "MALE", "Female"], ["female"]),
    "paid": (["true", "false", "TRUE", ""], ["False"]),
    "size": (["1.5", "2", "-999", "40", "?"], ["-999.0", "1e1"]),
    "sold": (
        [f"20{year}-{month:02}-1{month % 10}" for year in (19, 20, 23) for month in range(1, 13)],
        ["2024-02-29", ""],
    ),
}


def table(is_new: bool) -> pd.DataFrame:
    random = np.random.default_rng(int(is_new))
    spellings = {name: old + new * is_new for name, (old, new) in CELLS.items()}
    return pd.DataFrame({name: random.choice(all_, ROWS) for name, all_ in spellings.items()})


def main() -> None:
    command = Path(sys.argv[1]).resolve()
    (recipe,) = re.findall(r"(?s)```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"))

    def run(line: str) -> None:
        subprocess.run([command, *line.split()], check=True, stdout=subprocess.DEVNULL)

    train = table(is_new=False)
    effects = (pd.factorize(train[name].str.lower())[0] % 5 for name in CELLS)
    train["price"] = np.random.default_rng(2).normal(size=ROWS) + sum(effects)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        train.to_csv("train.csv", index=False)
        table(is_new=True).to_csv("penguins.csv", index=False)
        for model in ["ridge", "boost --set n_estimators=30"]:
            options = "--target price --missing unknown --missing=-999 --time none"
            run(f"fit train.csv {options} --model {model} --save m.fw")
            run("export m.fw --output penguins.onnx")
            run("predict m.fw penguins.csv --output ours.csv")
            variables: dict[str, Any] = {}
            exec(recipe, variables)
            ours = pd.read_csv("ours.csv").prediction
            np.testing.assert_allclose(variables["outputs"][0], ours, rtol=1e-9)
            print(f"{model}: the recipe agrees on {len(ours)} rows")


if __name__ == "__main__":
    main()
