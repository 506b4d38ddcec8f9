import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import scot_tuner

PYTHON = Path(__file__).parents[1]


def test_the_example_in_the_docstring_runs():
    assert tuple(doctest.testmod(scot_tuner)) == (0, 3)


def test_tuning_imports_no_other_package():
    program = """
import sys
before = set(sys.modules)
import scot_tuner
scot_tuner.Tuner("s", {"x": {"type": "int", "low": 0, "high": 3}}, task="t").optimize(len, 2)
print({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "{'scot_tuner'}", done.stderr


def test_the_package_is_marked_as_typed():
    folder = Path(scot_tuner.__file__).parent
    assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()


def test_both_project_files_and_both_crates_agree():
    tomllib = pytest.importorskip("tomllib")

    def read(name):
        return [tomllib.loads((folder / name).read_text()) for folder in (PYTHON, PYTHON.parent)]

    inner, outer = read("pyproject.toml")
    assert inner["project"] == outer["project"]
    assert inner["build-system"] == outer["build-system"]
    assert inner["tool"]["maturin"].items() <= outer["tool"]["maturin"].items()
    assert {crate["package"]["version"] for crate in read("Cargo.toml")} == {scot_tuner.__version__}
