"""The scenes of the race through fog, a cloud and hair, described once for all renderers."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
Vector = tuple[float, float, float]

FOV = 35.0
FLOOR = ((-6.0, 0.0, 6.0), (12.0, 0.0, 0.0), (0.0, 0.0, -12.0))
ALBEDO = 0.5


@dataclass
class Medium:
    """It fills a box."""

    corners: tuple[Vector, Vector]
    scattering: float
    absorption: float
    anisotropy: float
    density: Array | None = None


@dataclass
class Stage:
    eye: Vector
    target: Vector
    sky: Vector = (0, 0, 0)
    # The way that its light travels, and its irradiance.
    sun: tuple[Vector, float] | None = None
    # A corner, two edges and a radiance.
    lamp: tuple[Vector, Vector, Vector, float] | None = None
    balls: list[tuple[Vector, float]] = field(default_factory=list)
    medium: Medium | None = None
    # Of (strands, points, 3).
    hair: Array | None = None
    radius: float = 0.003
    eumelanin: float = 0.6


def fog() -> Stage:
    """A small lamp casts shafts between balls."""
    rng = np.random.default_rng(1)
    balls = [
        ((x, y, z), 0.22) for x, y, z in rng.uniform((-1.6, 0.3, -1.2), (1.6, 2.1, 1.2), (24, 3)).tolist()
    ]
    lamp = ((-0.05, 2.6, -0.05), (0.1, 0.0, 0.0), (0.0, 0.0, 0.1), 1500.0)
    medium = Medium(((-3, -0.5, -3), (3, 3.5, 3)), 0.2, 0.02, 0.3)
    return Stage((0, 1.5, 6.5), (0, 1.4, 0), lamp=lamp, balls=balls, medium=medium)


def cloud() -> Stage:
    """Puffs within puffs, in 128³ voxels, under sun and sky."""
    rng, side = np.random.default_rng(2), 128
    points = np.stack(np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 3, indexing="ij"), -1)
    depth = np.full(points.shape[:3], -1, np.float32)
    for centre in rng.uniform((-0.5, -0.3, -0.4), (0.5, 0.35, 0.4), (14, 3)):
        depth = np.maximum(depth, rng.uniform(0.2, 0.36) - np.linalg.norm(points - centre, axis=-1))
    for wave in rng.normal(0, 14, (24, 3)):
        depth += 0.18 * np.sin(points @ wave + rng.uniform(0, 7)) / max(np.linalg.norm(wave), 14)
    density = np.clip(depth * 8, 0, 1).astype(np.float32)
    medium = Medium(((-1.5, 0.1, -1.5), (1.5, 3.1, 1.5)), 19.0, 1.0, 0.5, density)
    return Stage((0, 1.9, 5), (0, 1.5, 0), (0.25, 0.35, 0.5), ((-0.6, -0.7, -0.4), 3.0), medium=medium)


def hair() -> Stage:
    """Twenty thousand strands of 16 segments fall from a ball."""
    rng, count, centre = np.random.default_rng(3), 20_000, np.array((0, 1.3, 0))
    way = rng.normal(size=(count, 3))
    way[:, 1] = np.abs(way[:, 1]) - 0.3
    way /= np.linalg.norm(way, axis=1, keepdims=True)
    points = [0.5 * way]
    for _ in range(16):
        way = way + rng.normal((0, -0.3, 0), 0.06, (count, 3))
        way /= np.linalg.norm(way, axis=1, keepdims=True)
        moved = points[-1] + 0.06 * way
        points.append(moved * np.maximum(1, 0.52 / np.linalg.norm(moved, axis=1, keepdims=True)))
    strands = (np.stack(points, 1) + centre).astype(np.float32)
    sun = ((-0.6, -0.7, -0.4), 3.0)
    return Stage((0, 1.6, 4), (0, 1.2, 0), (0.5, 0.5, 0.5), sun, balls=[((0, 1.3, 0), 0.5)], hair=strands)


STAGES = {"fog": fog, "cloud": cloud, "hair": hair}


def box(medium: Medium) -> tuple[Array, list[list[int]]]:
    """Its corners, and faces that look outwards."""
    corners = [[medium.corners[bits >> axis & 1][axis] for axis in range(3)] for bits in range(8)]
    faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]]
    return np.array(corners, np.float32), faces


def write_grid(medium: Medium, density: Array, path: Path) -> None:
    import bpy

    bpy.utils.expose_bundled_modules()
    import openvdb

    least, most = np.array(medium.corners)
    matrix = np.diag([*(most - least) / density.shape, 1])
    matrix[3, :3] = least + matrix.diagonal()[:3] / 2
    grid = openvdb.FloatGrid()
    grid.copyFromArray(density)
    grid.name, grid.transform = "density", openvdb.createLinearTransform(matrix.tolist())
    openvdb.write(str(path), grids=[grid])


def write(stage: Stage, path: Path) -> None:
    """As a scene of louver's, with the files that the peers read beside it."""
    lines: list[str] = []

    def table(header: str, **keys: object) -> None:
        lines.extend([header, *(f"{key} = {json.dumps(value)}" for key, value in keys.items())])

    table("[camera]", position=stage.eye, look_at=stage.target, fov=FOV)
    table("[world]", environment=stage.sky)
    table("[materials.grey]", type="pbr", base_color=ALBEDO, specular=0)
    table("[[shapes]]", type="rectangle", corner=FLOOR[0], edges=FLOOR[1:], material="grey")
    for centre, radius in stage.balls:
        table("[[shapes]]", type="sphere", center=centre, radius=radius, material="grey")
    if stage.sun:
        table("[[lights]]", type="directional", direction=stage.sun[0], intensity=stage.sun[1])
    if stage.lamp:
        corner, *edges, radiance = stage.lamp
        table("[materials.lamp]", type="pbr", base_color=0, specular=0, emission=radiance, double_sided=False)
        table("[[shapes]]", type="rectangle", corner=corner, edges=edges, material="lamp")
    if medium := stage.medium:
        table(
            "[media.it]",
            scattering=medium.scattering,
            absorption=medium.absorption,
            anisotropy=medium.anisotropy,
        )
        if medium.density is not None:
            write_grid(medium, medium.density, path.with_suffix(".vdb"))
            table("", density=path.with_suffix(".vdb").name)
            table("[[shapes]]", type="volume", medium="it")
        else:
            corners, faces = box(medium)
            text = [f"v {x} {y} {z}" for x, y, z in corners]
            text += ["f " + " ".join(str(index + 1) for index in face) for face in faces]
            path.with_suffix(".obj").write_text("\n".join(text))
            table("[[shapes]]", type="mesh", file=path.with_suffix(".obj").name, material="none", medium="it")
    if stage.hair is not None:
        strands = stage.hair.tolist()
        text = ["".join(f"{x} {y} {z} {stage.radius}\n" for x, y, z in strand) for strand in strands]
        path.with_suffix(".txt").write_text("\n".join(text))
        table("[materials.hair]", type="hair", eumelanin=stage.eumelanin)
        table("[[shapes]]", type="curves", points=strands, radius=stage.radius, material="hair")
    path.write_text("\n".join(lines))
