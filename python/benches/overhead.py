"""Where the time of small calls goes, what changes cost, and the memory of many scenes."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import louver
import numpy as np


def microseconds(call: Callable[[], object], number: int = 500) -> float:
    call()
    return float(np.median(timeit.repeat(call, number=number, repeat=9))) / number * 1e6


def table(heading: str, calls: dict[str, Callable[[], object]], number: int = 500) -> None:
    print(f"\n| {heading} | µs |\n| --- | --: |")
    for name, call in calls.items():
        print(f"| {name} | {microseconds(call, number):.1f} |")


def small_calls(scene: louver.Scene) -> None:
    low, high = scene.bounds
    target = (low + high) / 2
    eye = target + (high - low) * (0.6, 0.5, 1.6)
    origin, direction = np.float32([eye]), np.float32([target - eye])
    none, away = origin[:0], -direction
    assert scene.cast(origin, direction).id[0] > 0
    calls = {
        "No ray: arguments and five arrays": lambda: scene.cast(none, none),
        "A ray that misses: and a batch's memory": lambda: scene.cast(origin, away),
        "A ray that hits: and the BVH and the surface": lambda: scene.cast(origin, direction),
        "The same from tuples": lambda: scene.cast((0.0, 0.3, 2.0), (0.0, 0.0, -1.0)),
    }
    table("`cast`", calls, 5000)

    camera, averted = (louver.Camera.look_at(eye, point) for point in (target, 2 * eye - target))
    calls = {
        "Keywords, and a job": lambda: scene._native.job(camera._native, {"size": 8, "spp": 1}, False),
        "And a film and a thread's memory, for one empty pixel": lambda: louver.render(
            scene, averted, size=1, spp=1
        ),
        "8 by 8 at one sample": lambda: louver.render(scene, camera, size=8, spp=1),
        "And `color`": lambda: louver.render(scene, camera, size=8, spp=1).color,
        "And `image`, which chooses the exposure": lambda: louver.render(scene, camera, size=8, spp=1).image,
        "8 by 8 at 64 samples": lambda: louver.render(scene, camera, size=8),
    }
    table("`render`", calls, 200)


def changes(path: str) -> None:
    model, scene, steps = louver.load(path), louver.Scene(), iter(range(10**9))
    parts = scene.add(model)
    lamp = scene.add_light(louver.Light.point((0, 3, 0)))

    def built(change: Callable[[], object], own: louver.Scene = scene) -> object:
        change()
        return own.cast((0, 0, 0), (0, 0, 1))

    def from_nothing() -> object:
        fresh = louver.Scene()
        return built(lambda: fresh.add(model), fresh)

    shift = np.eye(4, k=3) * 1e-3
    calls = {
        "All of it": from_nothing,
        "`set_transform`": lambda: built(lambda: scene.set_transform(parts, np.eye(4) + shift * next(steps))),
        "`set_material`": lambda: built(lambda: scene.set_material(parts[0], louver.Material(roughness=0.3))),
        "`set_light`": lambda: built(lambda: scene.set_light(lamp, louver.Light.point((0, next(steps), 0)))),
    }
    table("A change, and the build after it", calls, 5)


def interruption(scene: louver.Scene) -> None:
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    start = time.perf_counter()
    try:
        louver.render(scene, size=2048, spp=4096)
    except KeyboardInterrupt:
        print(f"\nCtrl-C is answered in {1e3 * (time.perf_counter() - start - 1):.0f} ms.")


def importing() -> None:
    code = (
        "import numpy, time; start = time.perf_counter(); import louver; print(time.perf_counter() - start)"
    )
    times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9)]
    print(f"Importing adds {1e3 * np.median(times):.0f} ms to NumPy's time.")


def many_scenes() -> None:
    random = np.random.default_rng(0)
    print("\n| Scenes | Resident, MB |\n| --: | --: |")
    for count in range(1, 10_001):
        scene = louver.Scene()
        material = louver.Material(base_color=random.random((32, 32, 3)), roughness=random.random())
        scene.add_mesh(
            random.random((300, 3)), np.arange(300).reshape(-1, 3), material, uvs=random.random((300, 2))
        )
        _ = louver.render(scene, size=16, spp=1).image, scene.cast((0.5, 0.5, 2), (0, 0, -1))
        if count in (100, 1000, 5000, 10_000):
            gc.collect()
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            print(f"| {count} | {pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.1f} |")


if __name__ == "__main__":
    many_scenes()
    small_calls(louver.load(sys.argv[1]))
    changes(sys.argv[1])
    interruption(louver.load(sys.argv[1]))
    importing()
