"""What arguments may be. Only type checkers read this, so the command starts without NumPy."""

from collections.abc import Iterable
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypeAlias

Path: TypeAlias = str | PathLike[str]
Floats: TypeAlias = NDArray[np.float32]
Integers: TypeAlias = NDArray[np.int32]
Size: TypeAlias = int | tuple[int, int]
Color: TypeAlias = ArrayLike
Texture: TypeAlias = Path | ArrayLike
Part: TypeAlias = int | np.integer[Any] | str | Iterable[int]
