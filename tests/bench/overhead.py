"""What softlbr costs the program that it records, and whether it does harm when it is killed.

A machine's speed drifts by more than the overhead within seconds, so this times many short runs.
Each pays for the recorder's start, which a long run would spread.
"""

import argparse
import subprocess

from harness import TESTS, WORK, figure, interleave, run, speedup
from workloads import lasting, workload

NAMES = ["js", "json", "image", "threads"]


def measure(name, seconds, runs):
    program = lasting(name, workload(name), seconds)
    recorded = ["softlbr", "-o", WORK / "overhead.data", "--", *program]
    usages = interleave({"alone": [program], "recorded": [recorded]}, runs)
    for by in ("wall", "cpu"):
        ratio = speedup(usages["recorded"], usages["alone"], by)
        figure(f"softlbr, {name}: {by} time, recorded over alone", ratio)


def stress(rounds):
    program = WORK / "delicate"
    run("cc", "-O2", TESTS / "programs/delicate.c", "-pthread", "-o", program)
    script = [TESTS / "tools/stress-softlbr", program, str(rounds)]
    result = subprocess.run(script, stdout=subprocess.PIPE, text=True, check=False)
    figure("softlbr, killed midway", result.stdout.splitlines()[-1])
    if result.returncode:
        raise SystemExit(result.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=NAMES, action="append")
    parser.add_argument("--seconds", type=float, default=1, help="the length of a run")
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--stress", type=int, default=200, help="rounds")
    options = parser.parse_args()
    for name in options.only or NAMES:
        measure(name, options.seconds, options.runs)
    if options.stress:
        stress(options.stress)


if __name__ == "__main__":
    main()
