"""Many views, and the files that hold many films."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _louver
from ._camera import Camera
from ._errors import ArgumentError, expect, warn
from ._film import Film
from ._scene import Scene

if TYPE_CHECKING:
    from collections.abc import Iterable

    from typing_extensions import Unpack

    from ._keywords import ViewFlags
    from ._types import Path


def views(
    scene: Scene,
    count: int | None = None,
    *,
    camera: Path | None = None,
    elevation: float | tuple[float, float] | None = None,
    random: str | None = None,
    **flags: Unpack[ViewFlags],
) -> list[Camera]:
    """The cameras of `louver batch --views count`, or those of a `camera` file.

    They cover evenly the `elevation`s from 0 to 60 degrees; one angle gives a ring. With a name as `random`
    they are drawn by that name and `seed`. Give `render` the same `size`, `normalize`, `clip` and `floor`.
    """
    if camera is not None and random is not None:
        raise ArgumentError("random: it cannot be given with a camera file")
    frames = camera is None and flags.get("eye") is None
    job, warnings = expect("scene", scene, Scene)._native.job(camera, {"auto_frame": frames, **flags}, False)
    warn(warnings)
    return [Camera("restore", (state,)) for state in job.views(count, elevation, random, flags.get("up"))]


def _shaded(films: Iterable[Film]) -> list[_louver.Film]:
    return [expect("films", film, Film)._shaded() for film in films]


def save_movie(films: Iterable[Film], path: Path, fps: float = 24) -> None:
    """Writes a .gif, an .apng or, through ffmpeg, an .mp4."""
    _louver.save_movie(_shaded(films), path, fps)


def save_contact_sheet(films: Iterable[Film], path: Path, labels: Iterable[object] | None = None) -> None:
    """Writes thumbnails side by side, each with its label or its number."""
    natives = _shaded(films)
    _louver.save_contact_sheet(
        natives, path, list(map(str, range(len(natives)) if labels is None else labels))
    )


def save_dataset(
    films: Iterable[Film], folder: Path, *, format: str = "png", aov_format: str = "exr", colmap: bool = False
) -> None:
    """Writes the pictures, their AOVs and transforms.json, as `louver batch` does for one model.

    For a COLMAP model, the films must have the AOVs mask and position.
    """
    _louver.save_dataset(_shaded(films), folder, format, aov_format, colmap)
