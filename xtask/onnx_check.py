"""Checks the files that the `cases` example of fitwright-onnx wrote to a folder.

Each must pass onnx's checker. onnxruntime must give our answers, in a batch and row by row, and
fail on each row that we refuse.
"""

import json
import sys
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

# Sums are taken in another order, and exponentials come from another library.
TOLERANCE = 1e-11


class Answer(TypedDict):
    numbers: list[str]
    label: str | None


class Row(TypedDict):
    cells: list[str]
    answer: Answer | None


class Case:
    """A model in onnxruntime, with rows and our answers to them."""

    def __init__(self, path: Path) -> None:
        onnx.checker.check_model(path, full_check=True)
        self.session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        case = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
        self.rows: list[Row] = case["rows"]
        self.classes: list[str] = case["classes"]
        self.width = len(self.rows[0]["cells"])
        self.names: list[str] = case["names"] or [f"x{at}" for at in range(self.width)]

    def run(self, rows: list[Row]) -> list[NDArray[Any]]:
        cells = np.array([row["cells"] for row in rows], dtype=object).reshape(-1, self.width)
        columns = {"features": cells} | dict(zip(self.names, cells.T, strict=True))
        feed = {
            put.name: columns[put.name].astype(object if "string" in put.type else np.float64)
            for put in self.session.get_inputs()
        }
        return list(self.session.run(None, feed))

    def compare(self, rows: list[Row]) -> None:
        answers = [row["answer"] for row in rows if row["answer"]]
        ours = np.array([answer["numbers"] for answer in answers], dtype=np.float64)
        outputs = self.run(rows)
        if self.classes:
            labels, theirs, classes = outputs
            np.testing.assert_equal(classes.tolist(), self.classes)
            np.testing.assert_equal(labels.tolist(), [answer["label"] for answer in answers])
            ours = ours.reshape(-1, len(self.classes))
        else:
            (theirs,), ours = outputs, ours.reshape(-1)
        np.testing.assert_allclose(theirs, ours, rtol=TOLERANCE, atol=1e-300, strict=True)

    def expect_refusal(self, row: Row) -> None:
        try:
            outputs = self.run([row])
        except InvalidArgument as error:
            if "a value" not in str(error):
                raise
        else:
            raise AssertionError(f"we refuse {row['cells']}, but the file gives {outputs}")

    def check(self) -> str:
        answered = [row for row in self.rows if row["answer"]]
        refused = [row for row in self.rows if not row["answer"]]
        if len(answered) <= len(refused):
            raise AssertionError(f"only {len(answered)} rows have answers")
        for batch in [answered, [], *([row] for row in answered[::10])]:
            self.compare(batch)
        for row in refused:
            self.expect_refusal(row)
        return f"{len(answered)} rows agree, and both refuse {len(refused)}"


def main() -> None:
    # It would log each refusal as an error.
    onnxruntime.set_default_logger_severity(4)
    paths = sorted(Path(sys.argv[1]).glob("*.onnx"))
    failed = 0
    for path in paths:
        try:
            print(f"{path.stem}: {Case(path).check()}")
        except Exception as error:
            failed += 1
            print(f"{path.stem} FAILED: {error}")
    print(f"{len(paths) - failed} of {len(paths)} pass in onnxruntime {onnxruntime.__version__}")
    sys.exit(1 if failed or not paths else 0)


if __name__ == "__main__":
    main()
