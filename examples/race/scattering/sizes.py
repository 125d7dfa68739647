"""Prints the memory and the time that a large grid and many curves take."""

from __future__ import annotations

import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from stages import Medium, write_grid

SIDE, SEGMENTS, ROUNDS = 512, 16, 3


def measure(louver: str, file: Path) -> tuple[float, float]:
    """The peak of memory in bytes, and the least seconds of loading and building."""
    picture, stats = file.with_suffix(".png"), file.with_suffix(".json")
    runs = []
    for _ in range(ROUNDS):
        command = [louver, "render", str(file), "--size", "64", "--spp", "1", "-o", str(picture)]
        subprocess.run([*command, "--stats", str(stats)], check=True, capture_output=True)
        runs.append(json.loads(stats.read_text()))
    seconds = min(run["timings"]["load_s"] + run["timings"]["build_s"] for run in runs)
    return max(run["peak_rss_bytes"] for run in runs), seconds


def write_curves(count: int, file: Path) -> None:
    """Random walks that rise from a square, as the lines of an OBJ."""
    rng, strands = np.random.default_rng(1), count // SEGMENTS
    steps = rng.normal((0, 0.01, 0), 0.002, (strands, SEGMENTS + 1, 3))
    steps[:, 0] = rng.uniform(0, (1, 0, 1), (strands, 3)) * (count / 1e6) ** 0.5
    with file.open("w") as text:
        np.savetxt(text, np.cumsum(steps, 1).reshape(-1, 3), "v %.5f %.5f %.5f")
        np.savetxt(text, np.arange(steps.size // 3).reshape(strands, -1) + 1, "l" + " %d" * (SEGMENTS + 1))


def write(grid: Path, small: Path, large: Path) -> None:
    waves = np.sin(np.arange(SIDE, dtype=np.float32) / 9)
    write_grid(
        Medium(((0, 0, 0), (1, 1, 1)), 1, 0, 0), 1.1 + waves[:, None, None] * waves[:, None] * waves, grid
    )
    write_curves(1_000_000, small)
    write_curves(10_000_000, large)


def main() -> None:
    louver, work = sys.argv[1], Path(sys.argv[2])
    grid, small, large = (work / name for name in ["large.vdb", "1m.obj", "10m.obj"])
    if not large.exists():
        # In a process of its own, since a child starts with its parent's peak of memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(write, grid, small, large).result()
    for label, file, count in [
        ("512³ voxels", grid, SIDE**3),
        ("1M segments", small, 1e6),
        ("10M segments", large, 1e7),
    ]:
        peak, seconds = measure(louver, file)
        print(f"| {label} | {seconds:.2f} | {peak / 1e6:.0f} | {peak / count:.1f} |")


if __name__ == "__main__":
    main()
