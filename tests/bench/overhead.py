"""What softlbr costs the program that it records, and whether it does harm.

A machine's speed can drift by far more than the overhead within seconds. So the loss of throughput
comes from many pairs of short runs, each of which also pays for the recorder's start.
A second figure divides each run's time by the program's own processor time. Drift cancels out of
it, but it misses what the program loses while it runs, such as to colder caches.
"""

import argparse
import re
import subprocess

from harness import TESTS, WORK, figure, interleave, kept, run, speedup
from workloads import SECONDS, lasting, loaded, workload

NAMES = ["js", "json", "image", "threads", "service", "server", "assembler"]
PARTS = ["throughput", "pauses", "harm"]
RECORDER = ["softlbr", "-q", "-o", WORK / "overhead.data"]
# The arguments of hazards.c.
HAZARDS = ["sigwait 50", "signal-queue 100", "seccomp 100", "fork 200 read", "transfer 100"]


def program(name):
    source = TESTS / f"programs/{name}.c"
    return kept(name, lambda path: run("cc", "-O2", source, "-pthread", "-o", path))


def own_seconds(log):
    """The children's processor time, from each of the reports that bash's `times` has appended."""
    lines = log.read_text().splitlines()[1::2]
    return [sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m(\S+)s", x)) for x in lines]


def throughput(name, seconds, runs):
    words = lasting(name, workload(name), seconds)
    recorders = {"alone": [], "recorded": [*RECORDER, "--"]}
    logs = {way: WORK / f"overhead.{way}.times" for way in recorders}
    pipelines = {}
    for way, log in logs.items():
        log.write_text("")
        timed = ["bash", "-c", '"$@" && LC_ALL=C times >>"$0"', log, *words]
        pipelines[way] = [loaded(name, [*recorders[way], *timed])]
    usages = interleave(pipelines, runs)
    ratio = speedup(usages["recorded"], usages["alone"])
    figure(f"softlbr, {name}: time of a run, recorded over alone", ratio)
    for way, log in logs.items():
        for usage, own in zip(usages[way], own_seconds(log), strict=True):
            usage.wall /= own
    ratio = speedup(usages["recorded"], usages["alone"])
    figure(f"softlbr, {name}: the same, for each second of its processor time", ratio)


def pauses(mappings):
    """As the program itself sees them."""
    report = run(*RECORDER, "--", program("hazards"), "pauses", SECONDS * 1000, mappings)
    count, median, tail = report.split()[:3]
    what = f"softlbr, {mappings:,} more mappings: median and 99th percentile of {count} pauses"
    figure(what, f"{median} ms, {tail} ms")


def harm(rounds):
    for hazard in HAZARDS:
        for _ in range(rounds):
            run(*RECORDER, "--overhead", 50, "--", program("hazards"), *hazard.split())
        figure(f"softlbr at 50%, {hazard}", f"{rounds} of {rounds} rounds passed")
    script = [TESTS / "tools/stress-softlbr", program("delicate"), str(rounds)]
    result = subprocess.run(script, stdout=subprocess.PIPE, text=True, check=False)
    figure("softlbr, killed midway", result.stdout.splitlines()[-1])
    if result.returncode:
        raise SystemExit(result.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=NAMES, action="append")
    parser.add_argument("--part", choices=PARTS, action="append")
    parser.add_argument("--seconds", type=float, default=1, help="the length of a run")
    parser.add_argument("--runs", type=int, default=50, help="pairs of them")
    parser.add_argument("--stress", type=int, default=200, help="rounds of each hazard")
    options = parser.parse_args()
    parts = options.part or PARTS
    if "throughput" in parts:
        for name in options.only or NAMES:
            throughput(name, options.seconds, options.runs)
    if "pauses" in parts:
        for mappings in 0, 60_000:
            pauses(mappings)
    if "harm" in parts:
        harm(options.stress)


if __name__ == "__main__":
    main()
