"""Without branch hardware: how close line profiles from softlbr and from timer samples come to
exact counts."""

import argparse
from statistics import fmean

from harness import TESTS, WORK, figure, kept, run, shell
from workloads import command, loaded, softlbr_recording, timer_recording, workload

ACCURACY = TESTS / "tools/accuracy"
EXACT_ROUNDS = {
    "js": 60,
    "json": 3000,
    "image": 30,
    "threads": 200,
    "service": 100_000,
    "server": 30_000,
    "assembler": 1,
}
# For each way to a profile: the recorder, and the stages between perf2ranges and emit.
WAYS = {
    "softlbr": (softlbr_recording, 'symbolize -b "$1"'),
    "timer": (timer_recording, 'ip2ranges -b "$1" | symbolize -b "$1"'),
}


def exact_profile(name):
    binary = workload(name)
    program = command(name, binary, EXACT_ROUNDS[name])
    return kept(
        f"{binary.name}.exact", lambda path: run(*loaded(name, [ACCURACY, "exact", path, *program]))
    )


def rate(name, way, take):
    """The score, and the share of hot locations at zero."""
    binary, profile = workload(name), WORK / "accuracy.prof"
    record, stages = WAYS[way]
    script = f'perf2ranges --no-stacks "$2" | {stages} | emit -f text -o "$3" 2>/dev/null'
    shell(script, binary, record(name, binary, take), profile)
    exact = exact_profile(name)
    return [float(run(ACCURACY, what, profile, exact)) for what in ("score", "missed")]


def report(name, way, takes):
    scores, missed = zip(*(rate(name, way, take + 1) for take in range(takes)))
    figure(f"{way}, {name}: score, mean and worst", f"{fmean(scores):.3f}, {min(scores):.3f}")
    what = f"{way}, {name}: hot locations at zero, mean and worst"
    figure(what, f"{fmean(missed):.1%}, {max(missed):.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=EXACT_ROUNDS, action="append")
    parser.add_argument("--way", choices=WAYS, action="append")
    parser.add_argument("--takes", type=int, default=3, help="recordings of each program")
    options = parser.parse_args()
    for way in options.way or WAYS:
        for name in options.only or EXACT_ROUNDS:
            report(name, way, options.takes)


if __name__ == "__main__":
    main()
