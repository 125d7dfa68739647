import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

PROJECT = Path(__file__).resolve().parents[2]
SCENES = PROJECT / "scenes"
BINARY = PROJECT / "target/release/louver"

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32)
FACES = np.array([[0, 1, 2], [0, 2, 3]])


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def moved(x=0, y=0, z=0, scale=1, turn=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3] = cv2.Rodrigues(np.array(turn, float))[0] * scale
    matrix[:3, 3] = x, y, z
    return matrix


def hills(side):
    """A height field over the unit square, with 2 side² triangles."""
    x, y = np.meshgrid(*[np.linspace(0, 1, side + 1)] * 2)
    vertices = np.stack([x, y, 0.1 * np.sin(9 * x) * np.cos(7 * y)], -1).reshape(-1, 3)
    corner = np.arange((side + 1) ** 2).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    return vertices, np.concatenate(
        [corner + np.array(half) for half in ([0, 1, side + 2], [0, side + 2, side + 1])]
    )


def read(path):
    picture = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return picture[..., [2, 1, 0, 3][: picture.shape[2]]]


def command_line(scene, flags):
    """The linear and the 8-bit picture that the binary makes."""
    subprocess.run([BINARY, "render", scene, "-o", "cli.pfm", "-o", "cli.png", *flags.split()], check=True)
    return read("cli.pfm"), read("cli.png")


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr
    return done


def required(variable):
    if variable not in os.environ:
        assert "CI" not in os.environ, f"{variable} must be set in CI"
        pytest.skip(f"{variable} is not set")
    return os.environ[variable]
