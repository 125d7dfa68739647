"""Calibrated cameras against OpenCV itself."""

import json
import pickle
from pathlib import Path

import cv2
import louver
import numpy as np
import pytest
from conftest import SCENES, command_line, moved

SIZE = (160, 120)
K = np.array([[130.0, 0, 71.3], [0, 141.0, 66.8], [0, 0, 1]])
TURN, SHIFT = np.array([0.3, -0.5, 0.2]), np.array([0.2, -0.1, 0.4])
WORLD_TO_CAMERA = moved(*SHIFT, turn=TURN)
EYE = np.linalg.inv(WORLD_TO_CAMERA)[:3, 3]
RATIONAL = [0.9, 0.2, 0.001, -0.002, 0.01, 1.2, 0.4, 0.05]


def points_seen(camera, size=None):
    """Where the ray through each pixel's centre goes, from its distances to three planes that face it."""
    distances = []
    normals = np.array([[0.2, 0.1, 1], [-0.2, 0.1, 1], [0, -0.2, 1]]) @ WORLD_TO_CAMERA[:3, :3]
    for normal in normals:
        across = np.linalg.svd(normal[None])[2][1:] * 20
        scene = louver.Scene()
        scene.add_mesh(
            EYE + normal / (normal @ normal) + np.array([[-1, -1], [3, -1], [-1, 3]]) @ across, [[0, 1, 2]]
        )
        distances.append(louver.render(scene, camera, size=size, aovs="distance").distance)
    distances = np.stack(distances, -1).astype(float)
    is_seen = distances.min(-1) > 0
    return EYE + np.linalg.solve(normals, 1 / distances[is_seen].T).T, is_seen


def pixels(is_seen):
    return np.argwhere(is_seen)[:, ::-1]


@pytest.mark.parametrize(
    "distortion",
    [
        None,
        [0.25, 0.1, 0, 0],
        [0, 0, 0.02, -0.03],
        [-0.28, 0.09, 0.002, -0.001, -0.01],
        RATIONAL,
        [*RATIONAL, 0.01, -0.004, -0.008, 0.003, 0, 0],
    ],
)
def test_points_project_to_their_pixels(distortion):
    points, is_seen = points_seen(louver.Camera.opencv(K, WORLD_TO_CAMERA, SIZE, distortion))
    projected, _ = cv2.projectPoints(points, TURN, SHIFT, K, np.array(distortion or [0] * 4, float))
    assert is_seen.all() and np.abs(projected[:, 0] - pixels(is_seen)).max() < 0.02


@pytest.mark.parametrize("distortion", [[0.0] * 4, [0.08, -0.03, 0.01, -0.002]])
def test_so_they_do_through_a_fisheye_with_skew(distortion):
    wide = np.array([[90.0, 4.5, 80], [0, 95, 58], [0, 0, 1]])
    points, is_seen = points_seen(louver.Camera.opencv(wide, WORLD_TO_CAMERA, SIZE, distortion, fisheye=True))
    projected, _ = cv2.fisheye.projectPoints(
        points[None], TURN, SHIFT, wide, np.array(distortion), alpha=0.05
    )
    assert is_seen.all() and np.abs(projected[0] - pixels(is_seen)).max() < 0.02


def test_another_size_shows_the_same_view():
    points, is_seen = points_seen(louver.Camera.opencv(K, WORLD_TO_CAMERA, SIZE, RATIONAL), size=(80, 30))
    projected, _ = cv2.projectPoints(points, TURN, SHIFT, K, np.array(RATIONAL))
    assert np.abs((projected[:, 0] + 0.5) / (2, 4) - 0.5 - pixels(is_seen)).max() < 0.02


def test_a_fisheye_sees_behind_itself_and_nothing_past_that():
    scene = louver.Scene()
    scene.add_points([[0, 0, 0]], radius=2)
    camera = louver.Camera.opencv([[10, 0, 40], [0, 10, 40], [0, 0, 1]], np.eye(4), 81, fisheye=True)
    angle = np.hypot(*np.mgrid[-40:41, -40:41]) / 10
    depth = louver.render(scene, camera, aovs="depth").depth
    assert np.allclose(depth, np.where(angle < np.pi, 2 * np.cos(angle), 0), atol=1e-4)


def test_a_camera_file_is_calibrated_alike():
    world_to_camera = moved(z=9, turn=(2.8, 0, 0))
    to_world = np.linalg.inv(world_to_camera) @ np.diag([1, -1, -1, 1])
    lens = {"w": 160, "h": 120, "fl_x": 130, "fl_y": 141, "cx": 71.8, "cy": 67.3, "k1": -0.2, "p2": 0.01}
    Path("c.json").write_text(json.dumps(lens | {"frames": [{"transform_matrix": to_world.tolist()}]}))
    color, _ = command_line(SCENES / "starter.toml", "--camera c.json --spp 1 --bounces 1")
    scene, camera = (
        louver.load(SCENES / "starter.toml"),
        louver.Camera.opencv(K, world_to_camera, SIZE, [-0.2, 0, 0, 0.01]),
    )
    assert np.array_equal(louver.render(scene, "c.json", spp=1, bounces=1).color, color)
    own = louver.render(scene, pickle.loads(pickle.dumps(camera)), spp=1, bounces=1).color
    assert np.isclose(own, color, 1e-3, 1e-4).mean() > 0.99


def test_a_list_of_cameras_is_exposed_alike():
    scene = louver.load(SCENES / "materials.toml")
    cameras = [louver.Camera.look_at((x, 3, 8), (0, y, 0)) for x, y in [(0, 0), (5, 0), (-5, 4)]]
    out, shares = np.empty((3, 16, 24, 3), np.float32), []
    films = louver.render(
        scene, cameras, size=(24, 16), spp=2, exposure="auto", out=out, progress=shares.append
    )
    assert len({film.stats["exposure"] for film in films}) == 1
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    for camera, color in zip(cameras, out):
        assert np.array_equal(louver.render(scene, camera, size=(24, 16), spp=2).color, color)
