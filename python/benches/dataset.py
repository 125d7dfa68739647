"""Races a Blender script at a dataset, at equal noise: dataset.py LOUVER PYTHON_WITH_BPY HDRI MODEL...

Each renders every model from the same cameras, to a PNG with an alpha and an EXR of depths.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

VIEWS = 12
SIDE = 512
BOUNCES = 8
BLENDERS_SPP = 16
# So that little noise is clipped away.
STOPS = -2
THREADS = len(os.sched_getaffinity(0))


def in_blender(hdri: str, cameras: str, out: str, seed: str, views: str, *models: str) -> None:
    """One process for all models, which keeps its BVH from view to view."""
    import bpy
    from mathutils import Matrix

    z_up = Matrix.Rotation(math.pi / 2, 4, "X")
    for model in map(Path, models):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=str(model))
        scene, listing = (
            bpy.context.scene,
            json.loads(next(Path(cameras).rglob(f"{model.name}/*.json")).read_text()),
        )
        moved = Matrix.Translation(listing["normalization"]["offset"]) @ Matrix.Scale(
            listing["normalization"]["scale"], 4
        )
        for item in scene.objects:
            item.hide_render |= item.type == "LIGHT"
            item.animation_data_clear()
            if item.parent is None:
                item.matrix_world = z_up @ moved @ z_up.inverted() @ item.matrix_world

        scene.world = bpy.data.worlds.new("sky")
        nodes = scene.world.node_tree.nodes
        sky, turn, place = (
            nodes.new(f"ShaderNode{kind}") for kind in ("TexEnvironment", "Mapping", "TexCoord")
        )
        # Blender has the middle of an HDRI at +X.
        sky.image, turn.inputs["Rotation"].default_value[2] = bpy.data.images.load(hdri), -math.pi / 2
        for source, target in ((place, turn), (turn, sky), (sky, nodes["Background"])):
            scene.world.node_tree.links.new(source.outputs[0], target.inputs[0])
        scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        scene.collection.objects.link(scene.camera)
        scene.camera.data.angle = listing["camera_angle_x"]

        render, cycles = scene.render, scene.cycles
        render.engine, render.film_transparent, render.use_persistent_data = "CYCLES", True, True
        render.resolution_x = render.resolution_y = SIDE
        render.threads_mode, render.threads, render.dither_intensity = "FIXED", THREADS, 0
        scene.view_settings.view_transform, scene.view_settings.exposure = "Standard", STOPS
        cycles.samples, cycles.seed, cycles.pixel_filter_type = BLENDERS_SPP, int(seed), "BOX"
        cycles.use_denoising = cycles.use_adaptive_sampling = False
        cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = 0
        for kind in ("max", "diffuse", "glossy", "transmission"):
            setattr(cycles, f"{kind}_bounces", BOUNCES - 1)

        scene.view_layers[0].use_pass_z = True
        graph = scene.compositing_node_group = bpy.data.node_groups.new("depth", "CompositorNodeTree")
        depths = graph.nodes.new("CompositorNodeOutputFile")
        depths.file_output_items.new("FLOAT", "depth")
        graph.links.new(graph.nodes.new("CompositorNodeRLayers").outputs["Depth"], depths.inputs[0])
        depths.directory, render.compositor_device = f"{out}/{model.name}", "CPU"
        for view, frame in enumerate(listing["frames"][: int(views)]):
            scene.camera.matrix_world = z_up @ Matrix(frame["transform_matrix"])
            render.filepath, depths.file_name = f"{out}/{model.name}/{view:04}.png", f"{view:04}.depth"
            bpy.ops.render.render(write_still=True)


def timed(command: Sequence[object]) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - start


def noise(first: Path, second: Path, models: Sequence[str]) -> float:
    """The geometric mean over the models of the first view's deviation between two seeds, in 8-bit levels."""
    import cv2
    import numpy as np

    def deviation(model: str) -> float:
        files = (next(folder.rglob(f"{Path(model).name}/0000.png")) for folder in (first, second))
        a, b = (np.array(cv2.imread(str(file), cv2.IMREAD_UNCHANGED), float) for file in files)
        return float(np.std((a - b)[np.minimum(a, b)[..., 3] == 255][:, :3]) / math.sqrt(2))

    return math.exp(sum(math.log(deviation(model)) for model in models) / len(models))


def race(work: Path, louver: str, python: str, hdri: str, *models: str) -> None:
    def ours(out: str, spp: int, more: str = "", some: Sequence[str] = models) -> float:
        flags = f"--size {SIDE} --spp {spp} --bounces {BOUNCES} --normalize --lights none --aov depth"
        flags += f" --background transparent --tone-map none --exposure {STOPS} {more}"
        return timed([louver, "batch", *some, "--out-dir", work / out, "--env", hdri, *flags.split()])

    def theirs(out: str, seed: int, views: int, some: Sequence[str] = models) -> float:
        return timed(
            [python, __file__, "--in-blender", hdri, work / "cameras", work / out, seed, views, *some]
        )

    def our_noise(spp: int) -> float:
        for model in models:
            cameras = next((work / "cameras").rglob(f"{Path(model).name}/*.json"))
            for seed in range(2):
                ours(f"seed{seed}", spp, f"--seed {seed} --views 1 --camera {cameras}", [model])
        return noise(work / "seed0", work / "seed1", models)

    ours("cameras", 1, f"--views {VIEWS}")
    for seed in range(2):
        theirs(f"other{seed}", seed, 1)
    goal = noise(work / "other0", work / "other1", models)
    spp = round(BLENDERS_SPP * (our_noise(BLENDERS_SPP) / goal) ** 2)
    while (reached := our_noise(spp)) > goal:
        spp += 1
    seconds = [0.0, 0.0]
    # They take turns at halves, so that a machine which slows down is fair to both.
    for half in (models[::2], models[1::2]):
        seconds[0] += ours("louver", spp, f"--views {VIEWS}", half)
        seconds[1] += theirs("blender", 0, VIEWS, half)
    for name, own, level, taken in zip(("louver", "Blender"), (spp, BLENDERS_SPP), (reached, goal), seconds):
        print(f"| {name} | {own} | {level:.2f} | {taken:.1f} | {3600 * len(models) / taken:.0f} |")
    print(f"{seconds[1] / seconds[0]:.1f} times the models an hour, on {THREADS} threads")


if __name__ == "__main__":
    if sys.argv[1] == "--in-blender":
        in_blender(*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as folder:
            race(Path(folder), *sys.argv[1:])
