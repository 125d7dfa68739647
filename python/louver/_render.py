"""From a scene to films."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, overload

from . import _louver
from ._camera import Camera
from ._errors import ArgumentError, expect, warn
from ._film import Film
from ._scene import Scene

if TYPE_CHECKING:
    from collections.abc import Callable

    from typing_extensions import Unpack

    from ._keywords import RenderFlags
    from ._types import Floats, Path


@overload
def render(
    scene: Scene,
    camera: Camera | Path | None = None,
    *,
    out: Floats | None = None,
    progress: Callable[[float], object] | None = None,
    strict: bool = False,
    next_camera: Camera | None = None,
    next_time: float | None = None,
    **flags: Unpack[RenderFlags],
) -> Film: ...


@overload
def render(
    scene: Scene,
    camera: list[Camera] | tuple[Camera, ...],
    *,
    out: Floats | None = None,
    progress: Callable[[float], object] | None = None,
    strict: bool = False,
    next_camera: Camera | None = None,
    next_time: float | None = None,
    **flags: Unpack[RenderFlags],
) -> list[Film]: ...


def render(
    scene: Scene,
    camera: Camera | Path | list[Camera] | tuple[Camera, ...] | None = None,
    *,
    out: Floats | None = None,
    progress: Callable[[float], object] | None = None,
    strict: bool = False,
    next_camera: Camera | None = None,
    next_time: float | None = None,
    **flags: Unpack[RenderFlags],
) -> Film | list[Film]:
    """Renders a film, or with a list of cameras a list of films that are exposed alike.

    With no camera it uses the scene's, or frames it. A path is a camera file, whose frame `view` picks.

    The keywords are the command line's flags, with the same defaults and pixels:

    - size=(width, height), spp, seed, noise, bounces, region, integrator, sampler, filter, clamp
    - env, env_rotation, env_strength, background, floor, ground, time, time_limit, strict
    - normalize, material, wireframe, clip
    - denoise, blur, bloom, exposure, tone_map
    - eye, look_at, up, fov, ortho, equirectangular, aperture, focus, view
    - auto_frame, azimuth, elevation, margin
    - threads, device, simd, band_height

    `aovs` names any of color, depth, distance, normal, albedo, id, mask, position, flow and samples. If they
    are all geometric, no light is traced until the film's colour is first used. The flow leads to
    `next_camera` and to the pose at `next_time`; in a list, to the next camera, and from the last
    to the first.

    `out` takes the colours: float32 of (H, W, 3), or of (N, H, W, 3) for a list. `progress` is called on
    this thread with the share that is done; it may raise.
    """
    native = expect("scene", scene, Scene)._native
    if progress is not None and not callable(progress):
        raise ArgumentError(f"progress: expected a function, not {type(progress).__name__}")
    aovs, shades = flags.get("aovs"), out is not None or progress is not None
    if isinstance(aovs, (list, tuple)) and "color" in aovs:
        flags["aovs"], shades = [name for name in aovs if name != "color"], True
    has_flow = aovs == "flow" if isinstance(aovs, str) else isinstance(aovs, Collection) and "flow" in aovs
    following = None if next_camera is None else expect("next_camera", next_camera, Camera)._native

    def later(own: object, job: _louver.Job) -> _louver.Job:
        return job if next_time is None else native.job(own, {**flags, "time": next_time}, False)[0]

    if not isinstance(camera, (list, tuple)):
        if has_flow and next_camera is None and next_time is None:
            raise ArgumentError("aovs: the flow needs next_camera, next_time or a list of cameras")
        given = camera._native if isinstance(camera, Camera) else camera
        job, warnings = native.job(given, flags, False)
        warn(warnings, strict)
        job = job.with_next_frame(later(given, job), following) if has_flow else job
        if out is not None:
            job.check_out(out, None)
        return _film(job, out, progress, shades)

    cameras = [expect("camera", one, Camera)._native for one in camera]
    if not cameras:
        return []
    if flags.get("size") is None and len({one.size for one in cameras}) > 1:
        raise ArgumentError("camera: they are calibrated for different sizes, so give `size` or render each")
    job, warnings = native.job(cameras[0], flags, True)
    warn(warnings, strict)
    if out is not None:
        job.check_out(out, len(cameras))
    films, after = [], later(cameras[0], job) if has_flow else None
    nexts = [*cameras[1:], following or cameras[0]]
    for index, one in enumerate(cameras):
        own = None if progress is None else _share(progress, index, len(cameras))
        view = job.with_camera(one)
        view = view if after is None else view.with_next_frame(after, nexts[index])
        films.append(_film(view, None if out is None else out[index], own, shades))
    return films


def _share(progress: Callable[[float], object], index: int, count: int) -> Callable[[float], object]:
    return lambda share: progress((index + share) / count)


def _film(
    job: _louver.Job, out: Floats | None, progress: Callable[[float], object] | None, shades: bool
) -> Film:
    if job.is_geometric and not shades:
        return Film(job.render_geometry(), job)
    film = Film(job.render(progress))
    if out is not None:
        film._native.color_into(out)
        film._arrays["color"] = out
    warn(film._native.take_warnings(), depth=2)
    return film
