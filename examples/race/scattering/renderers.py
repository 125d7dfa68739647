"""Renders one of the stages with Mitsuba or Cycles. It takes the arguments of the peers' render.py."""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from stages import ALBEDO, FLOOR, FOV, STAGES, Stage, Vector, box

from render import add_settings
from scene import look_at

MITSUBA = {
    "mitsuba-scalar": ("scalar_rgb", "volpath"),
    "mitsuba-llvm": ("llvm_ad_rgb", "volpath"),
    "mitsuba-llvm-mis": ("llvm_ad_rgb", "volpathmis"),
}


def mitsuba_contents(stage: Stage, path: Path) -> dict[str, Any]:
    import mitsuba as mi

    def rgb(value: float | Vector) -> dict[str, Any]:
        return {"type": "rgb", "value": value}

    def rectangle(*corner_and_edges: Vector) -> dict[str, Any]:
        corner, u, v = np.array(corner_and_edges)
        matrix = np.eye(4)
        matrix[:3] = np.stack([u / 2, v / 2, np.cross(u, v), corner + (u + v) / 2], 1)
        return {"type": "rectangle", "to_world": mi.ScalarTransform4f(matrix.tolist())}

    grey = {"type": "diffuse", "reflectance": rgb(ALBEDO)}
    contents: dict[str, Any] = {"floor": rectangle(*FLOOR) | {"bsdf": {"type": "twosided", "bsdf": grey}}}
    for index, (centre, radius) in enumerate(stage.balls):
        contents[f"ball{index}"] = {"type": "sphere", "center": centre, "radius": radius, "bsdf": grey}
    if any(stage.sky):
        contents["sky"] = {"type": "constant", "radiance": rgb(stage.sky)}
    if stage.sun:
        contents["sun"] = {"type": "directional", "direction": stage.sun[0], "irradiance": rgb(stage.sun[1])}
    if stage.lamp:
        emitter = {"type": "area", "radiance": rgb(stage.lamp[3])}
        contents["lamp"] = rectangle(*stage.lamp[:3]) | {
            "emitter": emitter,
            "bsdf": grey | {"reflectance": rgb(0)},
        }
    if medium := stage.medium:
        (least, most), extinction = np.array(medium.corners), medium.scattering + medium.absorption
        inside: dict[str, Any] = {"type": "homogeneous", "sigma_t": 1.0, "scale": extinction}
        inside |= {"albedo": medium.scattering / extinction, "phase": {"type": "hg", "g": medium.anisotropy}}
        if medium.density is not None:
            place = mi.ScalarTransform4f().translate(least).scale(most - least)
            grid = mi.VolumeGrid(np.ascontiguousarray(medium.density.T)[..., None])
            inside |= {
                "type": "heterogeneous",
                "sigma_t": {"type": "gridvolume", "grid": grid, "to_world": place},
            }
        place = mi.ScalarTransform4f().translate((least + most) / 2).scale((most - least) / 2)
        contents["box"] = {"type": "cube", "to_world": place, "bsdf": {"type": "null"}, "interior": inside}
    if stage.hair is not None:
        fibre = {
            "type": "hair",
            "eumelanin": stage.eumelanin,
            "pheomelanin": 0.0,
            "int_ior": 1.55,
            "ext_ior": 1.0,
        }
        contents["hair"] = {"type": "linearcurve", "filename": str(path.with_suffix(".txt")), "bsdf": fibre}
    return contents


def mitsuba(stage: Stage, args: argparse.Namespace) -> float:
    import drjit as dr
    import mitsuba as mi

    variant, integrator = MITSUBA[args.peer]
    mi.set_variant(variant)
    dr.set_thread_count(args.threads)
    sensor = {
        "type": "perspective",
        "fov": FOV,
        "fov_axis": "y",
        "to_world": mi.ScalarTransform4f().look_at(stage.eye, stage.target, (0, 1, 0)),
        "film": {
            "type": "hdrfilm",
            "width": args.size[0],
            "height": args.size[1],
            "rfilter": {"type": "box"},
        },
        "sampler": {"type": "multijitter", "sample_count": args.spp},
    }
    tracer = {"type": integrator if stage.medium else "path", "max_depth": args.max_bounces + 1}
    scene = mi.load_dict(
        {"type": "scene", "sensor": sensor, "integrator": tracer, **mitsuba_contents(stage, args.scene)}
    )
    dr.set_flag(dr.JitFlag.KernelHistory, True)
    start = perf_counter()
    image = np.array(mi.render(scene, seed=args.seed))
    seconds = perf_counter() - start
    compiling = sum(own.get("codegen_time", 0) + own.get("backend_time", 0) for own in dr.kernel_history())
    # In a grid it spoils a pixel now and then.
    image = np.where(np.isfinite(image), image, np.roll(image, 1, 1))
    # With no worker thread, it never writes an EXR.
    dr.set_thread_count(2)
    mi.Bitmap(image).write(str(args.out))
    return float(seconds - compiling / 1e3)


def cycles_contents(bpy: Any, stage: Stage, path: Path) -> None:
    def place(data: Any) -> Any:
        placed = bpy.data.objects.new("it", data)
        bpy.context.scene.collection.objects.link(placed)
        return placed

    def shader(kind: str, socket: str, inputs: dict[str, Any], **options: str) -> Any:
        material = bpy.data.materials.new("it")
        nodes, links = material.node_tree.nodes, material.node_tree.links
        nodes.remove(nodes["Principled BSDF"])
        node = nodes.new(kind)
        for name, option in options.items():
            setattr(node, name, option)
        for name, value in inputs.items():
            node.inputs[name].default_value = value
        links.new(node.outputs[0], nodes["Material Output"].inputs[socket])
        return material

    def polygons(corners: Any, faces: list[list[int]], material: Any) -> None:
        mesh = bpy.data.meshes.new("it")
        mesh.from_pydata(np.array(corners).tolist(), [], faces)
        mesh.materials.append(material)
        place(mesh)

    def rectangle(material: Any, *corner_and_edges: Vector) -> None:
        corner, u, v = np.array(corner_and_edges)
        polygons([corner, corner + u, corner + u + v, corner + v], [[0, 1, 2, 3]], material)

    grey = shader("ShaderNodeBsdfDiffuse", "Surface", {"Color": (ALBEDO,) * 3 + (1,)})
    rectangle(grey, *FLOOR)
    for centre, radius in stage.balls:
        bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4, radius=radius, location=centre)
        bpy.context.object.data.materials.append(grey)
        bpy.context.object.data.shade_smooth()
    if stage.sun:
        sun = bpy.data.lights.new("sun", "SUN")
        sun.energy, sun.angle = stage.sun[1], 0
        place(sun).matrix_world = look_at(np.zeros(3), np.array(stage.sun[0])).T.tolist()
    if stage.lamp:
        corner, u, v = np.array(stage.lamp[:3])
        lamp = bpy.data.lights.new("lamp", "AREA")
        lamp.size, lamp.energy = np.linalg.norm(u), np.pi * stage.lamp[3] * np.linalg.norm(np.cross(u, v))
        placed = place(lamp)
        placed.location, placed.rotation_euler = corner + (u + v) / 2, (-np.pi / 2, 0, 0)
        placed.visible_camera = True
    if medium := stage.medium:
        extinction = medium.scattering + medium.absorption
        inputs = {"Color": (medium.scattering / extinction,) * 3 + (1,), "Density": extinction}
        material = shader("ShaderNodeVolumePrincipled", "Volume", inputs | {"Anisotropy": medium.anisotropy})
        if medium.density is None:
            polygons(*box(medium), material)
        else:
            volume = bpy.data.volumes.new("cloud")
            volume.filepath = str(path.with_suffix(".vdb"))
            volume.materials.append(material)
            place(volume)
    if stage.hair is not None:
        curves = bpy.data.hair_curves.new("hair")
        curves.add_curves([stage.hair.shape[1]] * len(stage.hair))
        curves.set_types(type="POLY")
        curves.attributes["position"].data.foreach_set("vector", stage.hair.ravel())
        radii = curves.attributes.new("radius", "FLOAT", "POINT").data
        radii.foreach_set("value", np.full(len(radii), stage.radius, np.float32))
        # Eumelanin, by d'Eon et al. 2011.
        inputs = {"Absorption Coefficient": np.array((0.419, 0.697, 1.37)) * stage.eumelanin}
        options = {"model": "CHIANG", "parametrization": "ABSORPTION"}
        curves.materials.append(shader("ShaderNodeBsdfHairPrincipled", "Surface", inputs, **options))
        place(curves)
    lens = bpy.data.cameras.new("camera")
    lens.sensor_fit, lens.angle_y = "VERTICAL", np.radians(FOV)
    bpy.context.scene.camera = place(lens)
    bpy.context.scene.camera.matrix_world = look_at(np.array(stage.eye), np.array(stage.target)).T.tolist()


def cycles(stage: Stage, args: argparse.Namespace) -> float:
    import bpy

    bpy.ops.wm.read_factory_settings(use_empty=True)
    cycles_contents(bpy, stage, args.scene)
    scene = bpy.context.scene
    scene.world = bpy.data.worlds.new("sky")
    scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = (*stage.sky, 1)
    changes = {
        scene.render: {"engine": "CYCLES", "threads_mode": "FIXED", "threads": args.threads}
        | dict(zip(["resolution_x", "resolution_y"], args.size, strict=True)),
        scene.render.image_settings: {"file_format": "OPEN_EXR", "color_mode": "RGB", "color_depth": "32"},
        scene.cycles: {"samples": args.spp, "seed": args.seed, "pixel_filter_type": "BOX"}
        | dict.fromkeys(["use_denoising", "use_adaptive_sampling"], False)
        | dict.fromkeys(["sample_clamp_indirect", "blur_glossy", "light_sampling_threshold"], 0)
        | {
            f"{kind}_bounces": args.max_bounces - 1
            for kind in ["max", "diffuse", "glossy", "transmission", "volume"]
        },
    }
    for owner, values in changes.items():
        for name, value in values.items():
            setattr(owner, name, value)
    bpy.ops.render.render()
    bpy.data.images["Render Result"].save_render(str(args.out))
    # The header has its time without that of loading, as [hh:]mm:ss.cc.
    (clock,) = re.findall(rb"(?s)\.render_time\0string\0.{4}([\d:.]+)", args.out.read_bytes())
    return float(np.polyval([float(part) for part in clock.split(b":")], 60))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=[*MITSUBA, "cycles"])
    parser.add_argument("scene", type=Path)
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--stats", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    add_settings(parser)
    args = parser.parse_args()
    seconds = (cycles if args.peer == "cycles" else mitsuba)(STAGES[args.scene.stem](), args)
    args.stats.write_text(json.dumps({"timings": {"render_s": seconds}}))


if __name__ == "__main__":
    main()
