"""A batch's files, with OpenCV and COLMAP themselves as the readers."""

import base64
import json
import pickle
import subprocess
from pathlib import Path

import cv2
import louver
import numpy as np
import pycolmap
import pytest
from conftest import BINARY, SCENES, command_line, moved, read, required
from scipy.spatial.transform import Rotation, Slerp

KNOT = SCENES / "meshes/knot.ply"
TERMS = {
    "OPENCV": {"k1": -0.2, "k2": 0.05, "p1": 0.003, "p2": -0.002},
    "FULL_OPENCV": {"k1": 0.9, "k2": 0.2, "p1": 0.001, "p2": 0, "k3": 0.01, "k4": 1.2, "k5": 0.4, "k6": 0.05},
    "OPENCV_FISHEYE": {"k1": 0.1, "k2": -0.02, "k3": 0.004, "k4": 0.001},
}


@pytest.fixture(autouse=True)
def with_exr(monkeypatch):
    monkeypatch.setenv("OPENCV_IO_ENABLE_OPENEXR", "1")


def run(command, model, flags):
    subprocess.run([BINARY, command, model, *flags.split()], check=True)


def batch(model, flags):
    run("batch", model, f"--out-dir set --spp 1 {flags}")
    folder = Path("set", Path(model).name)
    return folder, json.loads((folder / "transforms.json").read_text())


def project(points, frame, model="PINHOLE"):
    matrix, k = np.array(frame["world_to_camera"]), np.array(frame["K"])
    reader = cv2.fisheye if "FISHEYE" in model else cv2
    terms = np.array(list(TERMS.get(model, {}).values()) or [0.0] * 4)
    turn, shift = cv2.Rodrigues(matrix[:3, :3])[0], matrix[:3, 3].copy()
    return reader.projectPoints(points.astype(float)[:, None], turn, shift, k, terms)[0][:, 0]


@pytest.mark.parametrize("model", ["PINHOLE", *TERMS])
def test_positions_depths_and_flow_agree_with_the_cameras(model):
    poses = [moved(turn=(0.2 * view, 0.3 * view, 0.1)) @ moved(z=1.6) for view in range(3)]
    lens = {"camera_model": model, "w": 96, "h": 64, "fl_x": 90, "fl_y": 97, "cx": 44, "cy": 35}
    frames = [{"transform_matrix": pose.tolist()} for pose in poses]
    Path("c.json").write_text(json.dumps({**lens, **TERMS.get(model, {}), "frames": frames}))
    aovs = "--aov depth --aov position --aov flow --aov mask --aov distance=d.png --aov id=i.npy"
    folder, file = batch(KNOT, f"--normalize --camera c.json --colmap {aovs}")
    assert file["camera_model"] == model
    for frame, following in zip(file["frames"], np.roll(file["frames"], -1)):
        mask = cv2.imread(str(folder / frame["mask_path"]), cv2.IMREAD_UNCHANGED) == 255
        points, pixels = read(folder / frame["position_file_path"])[mask], np.argwhere(mask)[:, ::-1]
        assert len(points) > 500 and np.abs(project(points, frame, model) - pixels).max() < 0.02
        assert np.array_equal(np.load(folder / frame["id_file_path"]), mask)

        local = cv2.transform(points[:, None].astype(float), np.array(frame["world_to_camera"])[:3])[:, 0]
        # As Nerfstudio reads them.
        depth, distance = (
            cv2.imread(str(folder / frame[f"{name}_file_path"]), cv2.IMREAD_ANYDEPTH)
            for name in ("depth", "distance")
        )
        assert np.abs(depth[mask] - local[:, 2]).max() < 1e-5 and not depth[~mask].any()
        scale = file["integer_depth_scale"]
        assert np.abs(distance[mask] * scale - np.linalg.norm(local, axis=1)).max() < 0.51 * scale

        flow = read(folder / frame["flow_file_path"])[mask][:, :2]
        assert np.abs(project(points, following, model) - (pixels + flow)).max() < 0.02

    sparse = pycolmap.Reconstruction(folder / "sparse/0")
    sparse.update_point_3d_errors()
    assert (sparse.num_cameras(), sparse.num_reg_images(), sparse.cameras[1].model.name) == (1, 3, model)
    assert sparse.num_points3D() > 2000 and sparse.compute_mean_track_length() > 1.3
    assert max(point.error for point in sparse.points3D.values()) < 0.01

    # COLMAP's own binary files come back as the same cameras.
    Path("binary").mkdir()
    sparse.write_binary("binary")
    _, again = command_line(KNOT, "--normalize --camera binary --view 2 --spp 1")
    assert (again == read(folder / "0002.png")).mean() > 0.99


def test_flow_warps_a_moving_model_onto_the_next_frame_of_a_turntable():
    flags = "--turntable 36 --fps 24 --frames 2-3 --size 128 --spp 1 -o #.png --aov flow=f#.npy"
    run("render", SCENES / "hop.gltf", f"{flags} --aov position=p#.npy")
    channels = [np.array(read_keys(accessor)) for accessor in (3, 4)]

    def in_the_model(frame):
        """The positions of a frame, with the node's own motion undone."""
        key, share = divmod(frame / 24 * 8, 1)
        (start, end), turns = (keys[int(key) :][:2] for keys in channels)
        turn = Slerp([0, 1], Rotation.from_quat(turns))(share)
        return np.float32((np.load(f"p{frame}.npy") - (start + share * (end - start))) @ turn.as_matrix())

    flow, (rows, columns) = np.load("f2.npy"), np.indices((128, 128), np.float32)
    warped = cv2.remap(in_the_model(3), columns + flow[..., 0], rows + flow[..., 1], cv2.INTER_LINEAR)
    errors = np.linalg.norm(warped - in_the_model(2), axis=-1)[np.load("p2.npy").any(-1)]
    # A pixel is about 0.05 wide there. Those on the outline blend with the background.
    assert np.abs(flow).max() > 3 and np.quantile(errors, 0.7) < 2e-3


def read_keys(accessor):
    file = json.loads((SCENES / "hop.gltf").read_text())
    view, data = file["bufferViews"][accessor], base64.b64decode(file["buffers"][0]["uri"].split(",")[1])
    return np.frombuffer(data, np.float32, view["byteLength"] // 4, view["byteOffset"]).reshape(9, -1)


@pytest.mark.parametrize("clip", [None, (0, 1, 0, 50)])
def test_flow_follows_a_skin(clip):
    scene = louver.load(Path(required("LOUVER_DATA"), "gltf/Fox.glb"), animation="Run")
    camera, later = (louver.Camera.look_at((x, 60, 60), (0, 35, 0)) for x in (250, 260))
    film = louver.render(
        scene,
        camera,
        size=96,
        aovs=("position", "flow"),
        time=0.2,
        next_time=0.25,
        next_camera=later,
        clip=clip,
    )
    mask, eye = film.position.any(-1), np.array([250, 60, 60])
    scene.time = 0.2
    before = scene.cast(eye, film.position[mask] - eye)

    # The ray through where the flow leads must meet the same place of the same triangle, unless it is hidden.
    seen = louver.render(scene, later, size=96, aovs="depth")
    pixels = np.c_[np.argwhere(mask)[:, ::-1] + film.flow[mask], np.ones(mask.sum())]
    scene.time = 0.25
    after = scene.cast((260, 60, 60), pixels @ np.linalg.inv(seen.K).T @ seen.world_to_camera[:3, :3])
    is_outside = np.abs(before.distance - 1) < 1e-4
    same = (before.triangle == after.triangle) & is_outside
    assert np.abs(film.flow).max() > 2 and same.sum() > 0.8 * is_outside.sum() > 300
    assert np.quantile(np.abs(before.uv - after.uv)[same], 0.99) < 2e-3


def test_python_makes_the_dataset_of_the_command_line():
    flags = {"size": (40, 30), "normalize": True, "floor": "glossy"}
    typed = "--size 40x30 --normalize --floor glossy --views 3 --random-views --colmap"
    folder, expected = batch(KNOT, f"{typed} --aov mask --aov position --aov flow --aov id")
    scene = louver.load(KNOT)
    cameras = pickle.loads(pickle.dumps(louver.views(scene, 3, random="knot.ply", **flags)))
    films = louver.render(scene, cameras, spp=1, aovs=("mask", "position", "flow", "id"), **flags)
    louver.save_dataset(films, "own", colmap=True)
    del expected["louver_record"]
    assert json.loads(Path("own/transforms.json").read_text()) == expected
    for file in [path for path in folder.rglob("*.*") if path.name != "transforms.json"]:
        assert ("own" / file.relative_to(folder)).read_bytes() == file.read_bytes(), file
    assert films[0].mask.dtype == bool and films[1].K.tolist() == expected["frames"][1]["K"]

    again = louver.render(
        scene, louver.views(scene, camera="own/transforms.json"), aovs="position", normalize=True
    )
    assert np.abs(again[2].position - films[2].position).max() < 1e-4

    louver.save_movie(films, "a.apng", fps=10)
    louver.save_contact_sheet(films, "sheet.png")
    assert np.array_equal(read("a.apng")[..., :3], films[0].image)
    assert np.array_equal(read("sheet.png")[4:34, 48:88], films[1].image)
    with pytest.raises(ValueError, match="next_camera"):
        louver.render(scene, aovs="flow")


def test_keywords_stage_a_picture_as_the_flags_do():
    parts = [SCENES / "meshes/ring.obj", SCENES / "meshes/gem.obj"]
    flags = "--azimuth 70 --elevation 35 --margin 0.2 --env-rotation 40 --env-strength 2 --wireframe"
    color, _ = command_line(
        parts[0], f"{parts[1]} --size 32 --spp 2 {flags} --clip 1,0,0,0.1 --material 0,1,0"
    )
    keywords = {"azimuth": 70, "elevation": 35, "margin": 0.2, "env_rotation": 40, "env_strength": 2}
    film = louver.render(
        louver.load(parts),
        size=32,
        spp=2,
        wireframe=True,
        clip=(1, 0, 0, 0.1),
        material=(0, 1, 0),
        **keywords,
    )
    assert np.array_equal(film.color, color)
    film.save("a.npy")
    assert np.array_equal(np.load("a.npy"), color)
