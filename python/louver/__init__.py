"""A fast ray tracer for NumPy that needs no display.

>>> film = louver.render(louver.load("chair.glb"), size=256, spp=16)
>>> film.save("chair.png")
"""

import os
import sys

from . import _louver
from ._camera import Camera
from ._errors import ArgumentError, Error, LouverWarning
from ._film import Film
from ._louver import Hits, __version__
from ._material import Light, Material, Medium
from ._render import render
from ._scene import Scene, load
from ._series import save_contact_sheet, save_dataset, save_movie, views

__all__ = [
    "ArgumentError",
    "Camera",
    "Error",
    "Film",
    "Hits",
    "Light",
    "LouverWarning",
    "Material",
    "Medium",
    "Scene",
    "__version__",
    "load",
    "render",
    "save_contact_sheet",
    "save_dataset",
    "save_movie",
    "views",
]

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_louver.forget_threads)

# A bare interpreter, which has not loaded NumPy's libstdc++.
_SERVE = "import sys; sys.path[:] = sys.argv[1:]; import _louver; _louver.serve_denoiser()"
_louver.set_denoiser_command(sys.executable or "python3", ["-S", "-c", _SERVE, os.path.dirname(__file__)])
