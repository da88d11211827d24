"""What a gigabyte of recordings costs: on one machine's cores, and on a local Spark cluster.

One recording of js, made by softlbr, is given many times over, so it is read from the page cache.
"""

import filecmp

import harness
import workloads
from harness import TESTS, WORK, figure, kept, measure

GIGABYTES = 2


def record(binary, stacks):
    def make(path):
        options = ["-q", "--overhead", 50, "-n", 50_000, *(["-g"] if stacks else [])]
        harness.run("softlbr", *options, "-o", path, "--", *workloads.command("js", binary, 300))

    return kept(f"fleet.{stacks}.data", make)


def compare(binary, stacks):
    data = record(binary, stacks)
    recordings = [data] * round(GIGABYTES * 1e9 / data.stat().st_size)
    gigabytes = len(recordings) * data.stat().st_size / 1e9
    what = f"fleet, {'with' if stacks else 'no'} stacks"
    local = measure([["profpipe", "-b", binary, "-o", WORK / "fleet.prof", *recordings]])
    figure(f"{what}: profpipe, CPU a GB", f"{local.cpu / gigabytes:.2f} s")
    figure(f"{what}: profpipe, wall a GB", f"{local.wall / gigabytes:.2f} s")
    job = [TESTS / "tools/local-spark", "-b", binary, "-o", WORK / "spark.prof"]
    start = measure([[*job, data]])
    whole = measure([[*job, *recordings]])
    same = filecmp.cmp(WORK / "fleet.prof", WORK / "spark.prof", shallow=False)
    figure(f"{what}: Spark, wall for one recording", f"{start.wall:.1f} s")
    verdict = "same bytes" if same else "DIFFERENT"
    figure(f"{what}: Spark, wall for {gigabytes:.1f} GB", f"{whole.wall:.1f} s", result=verdict)
    reduced = harness.shell('perf2ranges "$1" | unwind -b "$2" | wc -c', data, binary)
    figure(f"{what}: stream of {data.stat().st_size / 1e6:.0f} MB", f"{int(reduced) / 1e6:.1f} MB")


if __name__ == "__main__":
    for stacks in (False, True):
        compare(workloads.workload("js", "probe"), stacks)
