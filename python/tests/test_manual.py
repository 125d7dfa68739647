"""The manual's code and the examples run."""

import re
import runpy
from pathlib import Path

import pytest
from conftest import PROJECT, SCENES


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_code_runs(page):
    Path("scenes").symlink_to(SCENES)
    blocks = re.findall(r"```python\n(.*?)```", (PROJECT / page).read_text(), re.DOTALL)
    exec("\n".join(blocks), {})
    assert list(Path().glob("*.png"))


@pytest.mark.parametrize(
    ("name", "saying"),
    [
        ("from_trimesh", "wrote torus.png"),
        ("training_loop", r"error of 0\.0\d"),
        ("lidar", r"[1-9]\d+ points on the car"),
    ],
)
def test_an_example_runs(name, saying, capsys):
    runpy.run_path(str(PROJECT / f"python/examples/{name}.py"), run_name="__main__")
    assert re.search(saying, capsys.readouterr().out)
