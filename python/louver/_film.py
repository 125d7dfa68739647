"""What a render leaves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _louver
from ._errors import warn

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ._types import Floats, Integers, Path


class Film:
    """A picture and its AOVs, as C-ordered arrays whose first row is the top. Each is made on first use.

    A notebook shows it. Where nothing is hit, the AOVs are 0.
    """

    __slots__ = ("_arrays", "_native", "_unshaded")

    def __init__(self, _native: _louver.Film, _unshaded: _louver.Job | None = None) -> None:
        self._native = _native
        # If only geometry has been traced, the job that can trace the colour.
        self._unshaded = _unshaded
        self._arrays: dict[str, Any] = {}

    def _shaded(self) -> _louver.Film:
        job = self._unshaded
        if job is not None:
            self._native = job.render(None)
            self._unshaded = None
        return self._native

    def _array(self, name: str, needs: str = "") -> Any:
        if name not in self._arrays:
            is_aov = name not in ("color", "image", "alpha")
            array = self._native.aov(name) if is_aov else getattr(self._shaded(), name)()
            if array is None:
                raise AttributeError(f"the film has no {name}; render with {needs or f'aovs=({name!r},)'}")
            self._arrays[name] = array
            warn(self._native.take_warnings(), depth=2)
        return self._arrays[name]

    @property
    def color(self) -> Floats:
        """(H, W, 3), linear: denoised if that was asked for, but with no exposure or tone map."""
        array: Floats = self._array("color")
        return array

    @property
    def image(self) -> NDArray[np.uint8]:
        """(H, W, 3), or 4 over a transparent background, as a PNG would hold it."""
        array: NDArray[np.uint8] = self._array("image")
        return array

    @property
    def alpha(self) -> Floats:
        """(H, W), over a transparent background. `color` is premultiplied by it."""
        array: Floats = self._array("alpha", "background='transparent'")
        return array

    @property
    def depth(self) -> Floats:
        """(H, W), along the camera's axis, through the centre of the pixel."""
        array: Floats = self._array("depth")
        return array

    @property
    def distance(self) -> Floats:
        """(H, W), along the ray through the centre of the pixel."""
        array: Floats = self._array("distance")
        return array

    @property
    def normal(self) -> Floats:
        """(H, W, 3): the mean shading normal, in the world, on the camera's side."""
        array: Floats = self._array("normal")
        return array

    @property
    def albedo(self) -> Floats:
        """(H, W, 3): the mean colour of the surface."""
        array: Floats = self._array("albedo")
        return array

    @property
    def id(self) -> Integers:
        """(H, W): the shape at the centre of the pixel."""
        array: Integers = self._array("id")
        return array

    @property
    def mask(self) -> NDArray[np.bool_]:
        """(H, W): whether there is a shape at the centre of the pixel."""
        array: NDArray[np.bool_] = self._array("mask")
        return array

    @property
    def position(self) -> Floats:
        """(H, W, 3): the point at the centre of the pixel, in the world."""
        array: Floats = self._array("position")
        return array

    @property
    def flow(self) -> Floats:
        """(H, W, 2): how many pixels right and down that point is in the next frame."""
        array: Floats = self._array("flow")
        return array

    @property
    def K(self) -> NDArray[np.float64]:
        """(3, 3): the intrinsics of the whole frame, as OpenCV has them."""
        return self._matrix("K")

    @property
    def world_to_camera(self) -> NDArray[np.float64]:
        """(4, 4): to where +Z is forward and +Y down."""
        return self._matrix("world_to_camera")

    def _matrix(self, key: str) -> NDArray[np.float64]:
        import json

        import numpy as np

        return np.array(json.loads(self._native.stats(False))["camera"][key], dtype=np.float64)

    @property
    def samples(self) -> Integers:
        """(H, W): the samples that the pixel got, which `noise` makes uneven."""
        array: Integers = self._array("samples")
        return array

    @property
    def stats(self) -> dict[str, Any]:
        """The report of --stats, on what has been traced so far."""
        import json

        report: dict[str, Any] = json.loads(self._native.stats(self._unshaded is None))
        warn(self._native.take_warnings())
        return report

    def save(self, path: Path, aov: str | None = None) -> None:
        """Writes the picture, or one AOV, in any format of `louver render`. An EXR picture gets the AOVs."""
        (self._shaded() if aov is None else self._native).save(path, aov)
        warn(self._native.take_warnings())

    def _repr_png_(self) -> bytes:
        import pathlib
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "film.png")
            self.save(path)
            return path.read_bytes()
