"""The package and the command line give the same pixels, and the wheel has the command."""

import json
import subprocess
import sys
from pathlib import Path

import louver
import numpy as np
import pytest
from conftest import PROJECT, SCENES, command_line, read, required, run_python

COMMAND = Path(sys.executable).with_name("louver")


@pytest.mark.parametrize(
    ("scene", "flags", "keywords"),
    [
        ("classic.toml", "", {}),
        (
            "materials.toml",
            "--seed 3 --bounces 3 --filter gaussian",
            {"seed": 3, "bounces": 3, "filter": "gaussian"},
        ),
        ("caustics.toml", "--denoise=builtin --bloom 0.1", {"denoise": "builtin", "bloom": 0.1}),
        (
            "meshes/knot.ply",
            "--ground --background transparent",
            {"ground": True, "background": "transparent"},
        ),
        (
            "meshes/gear.stl",
            "--background white --exposure auto",
            {"background": "white", "exposure": "auto"},
        ),
        ("meshes/gem.obj", "--env 1,0.5,2 --up z --ortho 3", {"env": (1, 0.5, 2), "up": "z", "ortho": 3}),
        (
            "meshes/ring.obj",
            "--region 3,4,20,10 --tone-map agx",
            {"region": (3, 4, 20, 10), "tone_map": "agx"},
        ),
        ("hop.gltf", "--time 0.4 --ground", {"time": 0.4, "ground": True}),
        ("starter.toml", "--noise 0.1 --auto-frame", {"noise": 0.1, "auto_frame": True}),
    ],
)
def test_keywords_are_the_flags(scene, flags, keywords):
    color, image = command_line(SCENES / scene, f"--size 48x32 --spp 4 {flags}")
    film = louver.render(louver.load(SCENES / scene), size=(48, 32), spp=4, **keywords)
    assert np.array_equal(film.color, color) and np.array_equal(film.image, image)
    assert film.color.dtype == np.float32 and film.color.flags.c_contiguous
    film.save("a.png")
    assert Path("a.png").read_bytes() == Path("cli.png").read_bytes() == film._repr_png_()


@pytest.mark.parametrize(
    ("scene", "up"), [("meshes/gear.stl", "z"), ("meshes/knot.ply", "y"), ("hop.gltf", "y")]
)
def test_a_camera_is_the_camera_flags(scene, up):
    loaded = louver.load(SCENES / scene)
    eye = tuple(2.5 * loaded.bounds[1] + 1)
    flags = f"--size 40 --spp 2 --eye {','.join(map(str, eye))} --look-at 0,0,0 --up {up} --fov 50"
    color, image = command_line(SCENES / scene, flags)
    film = louver.render(loaded, louver.Camera.look_at(eye, (0, 0, 0), up, fov=50), size=40, spp=2)
    assert np.array_equal(film.color, color) and np.array_equal(film.image, image)


@pytest.mark.parametrize("name", ["SheenChair/SheenChair.gltf", "Fox.glb", "EmissiveStrengthTest.glb"])
def test_real_models_match(name):
    path = Path(required("LOUVER_DATA"), "gltf", name)
    color, image = command_line(path, "--size 48 --spp 4")
    film = louver.render(louver.load(path), size=48, spp=4)
    assert np.array_equal(film.color, color) and np.array_equal(film.image, image)


def test_aovs_and_stats_match():
    names = ["depth", "distance", "normal", "albedo", "id"]
    aovs = " ".join(f"--aov {name}={name}.pfm" for name in names)
    command_line(SCENES / "materials.toml", f"--size 40x24 --spp 4 --stats a.json {aovs}")
    film = louver.render(louver.load(SCENES / "materials.toml"), size=(40, 24), spp=4, aovs=names)
    for name in names:
        expected = read(f"{name}.pfm")
        assert np.array_equal(
            getattr(film, name), expected if name in ("normal", "albedo") else expected[..., 0]
        )
    stats = json.loads(Path("a.json").read_text())
    assert film.stats.keys() == stats.keys()
    for key in ["rays", "scene", "exposure", "tone_map", "spp", "size", "studio", "unavailable"]:
        assert film.stats[key] == stats[key]


def test_open_image_denoise_works_after_numpy():
    required("LOUVER_OIDN")
    color, _ = command_line(SCENES / "materials.toml", "--size 48x32 --spp 4 --denoise=oidn")
    film = louver.render(louver.load(SCENES / "materials.toml"), size=(48, 32), spp=4, denoise="oidn")
    assert film.stats["denoiser"] == "oidn" and np.array_equal(film.color, color)


def test_cuda_gives_the_cpus_picture_on_the_stand_in_driver():
    made = subprocess.run(
        ["make", "-s", "--no-print-directory", "-C", PROJECT, "standin"], capture_output=True, check=True
    )
    code = f"""
import louver, numpy as np
scene = louver.load({str(SCENES / "meshes/knot.ply")!r})
for step in range(2):
    cpu, gpu = (louver.render(scene, size=16, spp=2, device=name) for name in ("cpu", "cuda"))
    assert gpu.stats["device"] == "cuda"
    assert np.isclose(cpu.color, gpu.color, 0.02, 1e-3).mean() > 0.97
    scene.set_material(1, louver.Material(base_color="red"))
"""
    run_python(code, LD_LIBRARY_PATH=made.stdout.decode().splitlines()[-1])


def test_the_wheel_has_the_command():
    color, _ = command_line(SCENES / "starter.toml", "--size 24 --spp 2")
    subprocess.run([COMMAND, "init"], check=True)
    subprocess.run([COMMAND, "render", "scene.toml", "--size", "24", "--spp", "2", "-o", "a.pfm"], check=True)
    assert np.array_equal(read("a.pfm"), color)
    batch = ["batch", SCENES / "meshes/gem.obj", "--out-dir", "set", "--views", "2", "--size", "16"]
    subprocess.run([sys.executable, "-m", "louver", *batch], check=True)
    assert len(list(Path("set").rglob("*.png"))) == 2
    assert subprocess.run([COMMAND, "render", "absent.glb"]).returncode == 3
    assert subprocess.run([COMMAND, "render", "--spp", "many"]).returncode == 2


def test_the_wheel_is_small_and_needs_only_numpy():
    (wheel,) = (PROJECT / "target/wheels").glob("louver-*-abi3-*.whl")
    assert wheel.stat().st_size < 20_000_000
    code = "import louver, sys, importlib.metadata as m; print(m.requires('louver'), 'numpy' in sys.modules)"
    assert run_python(code).stdout == "['numpy>=1.22'] False\n"
