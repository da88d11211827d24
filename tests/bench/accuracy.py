"""Without branch hardware: how close line profiles from softlbr and from timer samples come to
exact counts."""

import argparse
import statistics

from harness import TESTS, WORK, figure, kept, run, shell
from workloads import command, softlbr_recording, timer_recording, workload

ACCURACY = TESTS / "tools/accuracy"
EXACT_ROUNDS = {"js": 100, "json": 6000, "image": 50, "threads": 400}
SOURCES = {
    "softlbr": (softlbr_recording, 'symbolize -b "$1"'),
    "timer samples": (timer_recording, 'ip2ranges -b "$1" | symbolize -b "$1"'),
}


def measure(source, name):
    record, stages = SOURCES[source]
    binary, profile = workload(name), WORK / "accuracy.prof"
    exact = kept(
        f"{binary.name}.exact",
        lambda path: run(ACCURACY, "exact", path, *command(name, binary, EXACT_ROUNDS[name])),
    )
    script = f'perf2ranges --no-stacks "$2" | {stages} | emit -f text -o "$3"'
    shell(script, binary, record(name, binary), profile)
    score, missed = (float(run(ACCURACY, what, profile, exact)) for what in ("score", "missed"))
    figure(f"{source}, {name}: score, and hot locations at zero", f"{score:.3f}, {missed:.1%}")
    return score


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=EXACT_ROUNDS, action="append")
    names = parser.parse_args().only or EXACT_ROUNDS
    for source in SOURCES:
        scores = [measure(source, name) for name in names]
        figure(f"{source}: mean score", f"{statistics.fmean(scores):.3f}")


if __name__ == "__main__":
    main()
