from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture(scope="session")
def penguins_file(root):
    return root / "crates/datasets/data/penguins.csv"


@pytest.fixture
def penguins(penguins_file):
    return pd.read_csv(penguins_file)
