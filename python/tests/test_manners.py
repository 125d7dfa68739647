"""Errors, warnings, signals, threads, forks and memory."""

import multiprocessing
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import louver
import numpy as np
import pytest
from conftest import FACES, SCENES, SQUARE, hills, moved, run_python
from louver import Camera, Light, Material, render

K = [[100, 0, 8], [0, 100, 8], [0, 0, 1]]
ENDLESS = {"size": 2048, "spp": 65536}
MISTAKES = {
    "vertices": [
        lambda s: s.add_mesh(SQUARE[:, :2], FACES),
        lambda s: s.add_mesh(SQUARE * np.nan, FACES),
        lambda s: s.add_mesh("text", FACES),
        lambda s: s.add_mesh([[0, 0, 0], [1]], FACES),
        lambda s: s.add_mesh(SQUARE.astype(complex), FACES),
        lambda s: s.add_mesh(np.broadcast_to(0.0, (10**15, 3)), FACES),
    ],
    "faces": [
        lambda s: s.add_mesh(SQUARE, FACES + 1),
        lambda s: s.add_mesh(SQUARE, FACES - 1),
        lambda s: s.add_mesh(SQUARE, FACES + 2**32),
        lambda s: s.add_mesh(SQUARE, FACES / 2),
        lambda s: s.add_mesh(SQUARE, [[0, 1, 2, 3]]),
        lambda s: s.add_mesh(SQUARE, None),
    ],
    "normals": [lambda s: s.add_mesh(SQUARE, FACES, normals=SQUARE[:3])],
    "uvs": [lambda s: s.add_mesh(SQUARE, FACES, uvs=np.full((4, 2), np.inf))],
    "colors": [lambda s: s.add_mesh(SQUARE, FACES, colors=SQUARE), lambda s: s.add_points(SQUARE, (9, 9, 9))],
    "material": [lambda s: s.add_mesh(SQUARE, FACES, "red"), lambda s: s.set_material(1, None)],
    "face_materials": [
        lambda s: s.add_mesh(SQUARE, FACES, [Material()] * 2),
        lambda s: s.add_mesh(SQUARE, FACES, [Material()], face_materials=[0, 1]),
    ],
    "positions": [lambda s: s.add_points(SQUARE * 1e30)],
    "radius": [lambda s: s.add_points(SQUARE, radius=0)],
    "transform": [
        lambda s: s.set_transform(1, np.eye(3)),
        lambda s: s.set_transform(1, moved(x=1).T),
        lambda s: s.set_transform(1, moved(scale=0)),
        lambda s: s.set_transform(1, moved(x=1e300)),
    ],
    "part": [lambda s: s.set_transform(2, np.eye(4)), lambda s: s.remove(-1), lambda s: s.remove("absent")],
    "other": [lambda s: s.add("a.obj")],
    "index": [lambda s: s.set_light(0, None)],
    "environment": [
        lambda s: setattr(s, "environment", -1),
        lambda s: setattr(s, "environment", "absent.hdr"),
    ],
    "roughness": [lambda s: Material(roughness=2), lambda s: Material(roughness=(1, 1))],
    "base_color": [
        lambda s: Material(base_color=np.ones((2, 2, 5))),
        lambda s: Material(base_color="absent.png"),
    ],
    "shine": [
        lambda s: Material(shine=1),
        lambda s: render(s, shine=1),
        lambda s: louver.load("a.obj", shine=1),
    ],
    "direction": [lambda s: Light.sun((0, 0, 0))],
    "origins": [lambda s: s.cast([0, 0], [0, 0, 1]), lambda s: s.cast([0, 0, np.nan], [0, 0, 1])],
    "directions": [
        lambda s: s.cast(SQUARE, SQUARE[:3]),
        lambda s: s.occluded(SQUARE, np.zeros((4000, 1, 3))),
    ],
    "max_distance": [
        lambda s: s.occluded(SQUARE, SQUARE, [1, 2]),
        lambda s: s.occluded(SQUARE, SQUARE, np.nan),
    ],
    "target": [lambda s: Camera.look_at((1, 1, 1), (1, 1, 1))],
    "fov": [
        lambda s: Camera.look_at((1, 1, 1), (0, 0, 0), fov=180),
        lambda s: render(s, Camera.opencv(K, np.eye(4)), fov=9),
    ],
    "K": [
        lambda s: Camera.opencv(np.transpose(K), np.eye(4)),
        lambda s: Camera.opencv(np.diag([0, 1, 1]), np.eye(4)),
    ],
    "world_to_camera": [
        lambda s: Camera.opencv(K, moved(scale=2)),
        lambda s: Camera.opencv(K, moved(scale=-1)),
    ],
    "distortion": [
        lambda s: Camera.opencv(K, np.eye(4), 9, [0] * 3),
        lambda s: Camera.opencv(K, np.eye(4), 9, [np.nan] * 4),
    ],
    "scene": [lambda s: render("a.obj")],
    "camera": [lambda s: render(s, 3), lambda s: render(s, [None])],
    "size": [
        lambda s: render(s, size=0),
        lambda s: render(s, size=(10**5, 4)),
        lambda s: render(s, size=2.5),
    ],
    "spp": [lambda s: render(s, spp=0), lambda s: render(s, spp="4"), lambda s: render(s, spp=10**40)],
    "region": [lambda s: render(s, size=8, region=(4, 4, 8, 8))],
    "aovs": [lambda s: render(s, aovs=["deep"])],
    "threads": [lambda s: render(s, threads=0)],
    "device": [lambda s: render(s, device="tpu")],
    "progress": [lambda s: render(s, progress=True)],
    "out": [
        lambda s: render(s, size=4, out=np.empty((4, 4, 3))),
        lambda s: render(s, size=4, out=np.empty((4, 5, 3), np.float32)),
        lambda s: render(s, size=4, out=np.broadcast_to(np.float32(0), (4, 4, 3))),
    ],
    "path": [lambda s: louver.load(3), lambda s: render(s, size=2).save("a.doc")],
}


@pytest.mark.parametrize("argument", MISTAKES)
def test_a_mistake_names_its_argument_and_changes_nothing(argument):
    scene = louver.Scene()
    scene.add_mesh(SQUARE, FACES)
    before = render(scene, size=8, spp=1).color
    for mistake in MISTAKES[argument]:
        with pytest.raises(louver.ArgumentError, match=rf"\b{argument}\b"):
            mistake(scene)
    assert np.array_equal(render(scene, size=8, spp=1).color, before)


def test_warnings_go_through_warnings_and_nothing_is_printed(capfd):
    Path("a.obj").write_text("mtllib absent.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(louver.LouverWarning, match="absent.mtl") as heard:
        scene = louver.load("a.obj")
    assert heard[0].filename == __file__
    with pytest.raises(louver.Error, match="strict"):
        louver.load("a.obj", strict=True)
    with pytest.raises(louver.Error, match=re.escape("absent.glb")):
        louver.load("absent.glb")
    with pytest.warns(louver.LouverWarning, match="black") as heard:
        render(scene, size=128, env="none")
    assert heard[0].filename == __file__
    with pytest.warns(louver.LouverWarning, match="black"):
        assert not render(scene, size=4, spp=1, env="none").image.any()
    render(scene, size=16, spp=1, device="auto").save("a.png")
    assert capfd.readouterr() == ("", "")


def test_ctrl_c_and_a_raising_callback_stop_a_render():
    scene = louver.load(SCENES / "materials.toml")
    before = render(scene, size=16, spp=2).color
    # The timer's thread runs only if the GIL is released.
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        render(scene, **ENDLESS)
    calls = iter(range(3))
    with pytest.raises(StopIteration):
        render(scene, progress=lambda _: next(calls), **ENDLESS)
    assert np.array_equal(render(scene, size=16, spp=2).color, before)
    assert render(scene, size=16, spp=65536, time_limit=0.05).stats["stopped_by"] == "time-limit"


def work(scene, seed):
    hits = scene.cast(np.random.default_rng(seed).normal(size=(3000, 3)) * 5, (0, -1, 0))
    own = louver.Scene()
    own.add_mesh(*hills(70))
    own.add(scene, moved(z=-seed))
    return [render(one, size=32, spp=8, seed=seed).image.tobytes() for one in (scene, own)], hits.id.tobytes()


def test_threads_and_forked_workers_get_the_same_results():
    scene = louver.load(SCENES / "starter.toml")
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda seed: work(scene, seed), range(6)))
    assert threaded == [work(scene, seed) for seed in range(6)]

    context = multiprocessing.get_context("fork")
    results = context.Queue()
    for seed in range(2):
        child = context.Process(target=lambda seed=seed: results.put(work(scene, seed)), daemon=True)
        child.start()
        assert results.get(timeout=60) == threaded[seed]


def test_scenes_leave_no_thread_and_no_mapping_behind():
    code = """
import os, time, louver, numpy as np
def count():
    time.sleep(0.1)
    return len(os.listdir("/proc/self/task")), len(open("/proc/self/maps").readlines())
for step in range(400):
    scene = louver.Scene()
    scene.add_mesh(np.eye(3) * (step + 1), [[0, 1, 2]])
    louver.render(scene, size=4, spp=1, aovs="depth").color
    if step == 50:
        threads, mappings = count()
assert count()[0] <= threads and count()[1] < mappings + 50, (count(), threads, mappings)
"""
    run_python(code)


def test_no_call_starts_the_global_pool_which_a_fork_would_break():
    code = f"""
import os, louver, numpy as np
picture, scene = np.random.default_rng(0).random((300, 300, 4)), louver.load({str(SCENES / "hop.gltf")!r})
material = louver.Material(base_color=picture, alpha=picture, emission=picture, roughness=picture)
scene.add_mesh(picture[:, :, :3].reshape(-1, 3), np.arange(300).reshape(-1, 3), material)
scene.set_material(1, material)
scene.environment, scene.time = picture, 0.3
scene.add(scene), scene.bounds, scene.occluded(picture[..., :3], (0, 1, 0))
for keywords in dict(denoise=True, bloom=0.1), dict(noise=0.5, ground=True), dict(env="studio", up="z"):
    film = louver.render(scene, size=32, spp=32, aovs="normal", **keywords)
    film.color, film.stats, film.save("a.exr"), film.save("a.png", "normal")
print(len(os.listdir("/proc/self/task")))
"""
    assert int(run_python(code, RAYON_NUM_THREADS="2000").stdout) < 2000
