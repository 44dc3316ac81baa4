"""The signer's benchmark. Run it on an idle machine."""

from __future__ import annotations

import argparse
import json
from pathlib import Path

from tools.bench import draft, host_kernels, paper, processes, rates
from tools.bench.measuring import Report
from tools.rigs.environment import forget_user_settings

PARTS = {
    "rates": rates.run,
    "kernels": host_kernels.run,
    "processes": processes.run,
    "paper": paper.run,
    "draft": draft.run,
}
ON_REQUEST = {"gpu": paper.on_gpu}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", choices=PARTS | ON_REQUEST, action="append", help="run just this part"
    )
    parser.add_argument("--tall", action="store_true", help="add the slow keys of height 20")
    parser.add_argument(
        "--effort", type=int, default=27, help="spend 2^EFFORT counters on each point of the figure"
    )
    parser.add_argument("--gpu-bits", type=int, nargs="+", default=[33, 40], help="for --only gpu")
    parser.add_argument("--output", type=Path, default=Path("build/bench"))
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    forget_user_settings()
    report: Report = {}
    for part in options.only or PARTS:
        report |= (PARTS | ON_REQUEST)[part](options)
    (options.output / "signer.json").write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
