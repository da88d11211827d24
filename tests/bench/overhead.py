"""What softlbr costs the program that it records, and whether it does harm when it is killed.

A machine's speed can drift by far more than the overhead within seconds. So this has two measures:
the time for which one long run is kept from running, which drift does not touch but which leaves
out cold caches; and many short runs, each of which pays for the recorder's start.
"""

import argparse
import os
import subprocess

from harness import TESTS, WORK, figure, interleave, run, speedup
from workloads import SECONDS, lasting, workload

THREADS = {"js": 1, "json": 1, "image": 1, "threads": 4}
RECORDER = ["softlbr", "-q", "-o", WORK / "overhead.data", "--"]


def share_not_running(name, recorder):
    times = WORK / "overhead.times"
    program = lasting(name, workload(name), SECONDS)
    run(*recorder, "/usr/bin/time", "-f", "%e %U %S", "-o", times, *program)
    wall, user, system = map(float, times.read_text().split())
    cores = min(THREADS[name], len(os.sched_getaffinity(0)))
    return 1 - (user + system) / (wall * cores)


def long_run(name):
    shares = (f"{share_not_running(name, recorder):.1%}" for recorder in (RECORDER, []))
    figure(f"softlbr, {name}: time kept from running (the peer is no recorder)", *shares)


def short_runs(name, seconds, runs):
    program = lasting(name, workload(name), seconds)
    usages = interleave({"alone": [program], "recorded": [[*RECORDER, *program]]}, runs)
    ratio = speedup(usages["recorded"], usages["alone"])
    figure(f"softlbr, {name}: short runs, recorded over alone", ratio)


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
    parser.add_argument("--only", choices=THREADS, action="append")
    parser.add_argument("--seconds", type=float, default=1, help="the length of a short run")
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--stress", type=int, default=200, help="rounds")
    options = parser.parse_args()
    for name in options.only or THREADS:
        long_run(name)
        short_runs(name, options.seconds, options.runs)
    if options.stress:
        stress(options.stress)


if __name__ == "__main__":
    main()
