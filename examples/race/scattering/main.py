"""Races louver through fog, a cloud and hair. The peers' folder must be on PYTHONPATH."""

from __future__ import annotations

import argparse
import shlex
import sys
from pathlib import Path

import numpy as np
from compare import BLOCK_FLOOR, block_sums
from race import PEER_ARGUMENTS, Runner
from renderers import MITSUBA
from stages import STAGES, write

from render import add_settings

SEEDS = 3


def race(name: str, args: argparse.Namespace) -> str:
    stage, args.scene = STAGES[name](), args.work.resolve() / f"{name}.toml"
    write(stage, args.scene)
    script = [sys.executable, str(Path(__file__).with_name("renderers.py"))]
    names = [own for own in [*MITSUBA, "cycles"] if stage.medium or not own.endswith("mis")]
    ours = Runner("louver", shlex.split(args.command))
    peers = [Runner(own, [*script, own, *PEER_ARGUMENTS.split()]) for own in names]
    for seed, runner in enumerate([ours, *peers] * SEEDS):
        runner.run(args, seed)

    consensus = np.median([image for runner in [ours, *peers] for image in runner.images], 0)
    own, scores = ours.score(consensus), {peer.name: peer.score(consensus) for peer in peers}
    print(name, own, scores, sep="\n", file=sys.stderr)
    best = max(scores, key=lambda peer: scores[peer]["efficiency"])
    mitsuba = np.mean([peer.mean() for peer in peers if peer.name in MITSUBA], 0)
    blocks = np.abs(block_sums(ours.mean() - mitsuba)) / block_sums(mitsuba + BLOCK_FLOOR)
    cells = [
        f"{own['render_s']:.2f} / {scores[best]['render_s']:.2f}",
        f"{own['rel_variance']:.5f} / {scores[best]['rel_variance']:.5f}",
        f"{own['efficiency'] / scores[best]['efficiency']:.1f}\N{MULTIPLICATION SIGN}",
        f"{np.median(blocks):.2%}",
    ]
    return "| " + " | ".join([name, best, *cells]) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="louver's, with the placeholders of the peers' race.py")
    parser.add_argument("work", type=Path, help="where the scenes are written")
    parser.add_argument("--only", nargs="+", choices=STAGES, default=list(STAGES))
    add_settings(parser)
    parser.set_defaults(size=(128, 128), spp=36, max_bounces=64, timeout=1800)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for name in args.only:
        print(race(name, args), flush=True)


if __name__ == "__main__":
    main()
