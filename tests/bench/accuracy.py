"""Without branch hardware: how close line profiles from softlbr and from timer samples come to
exact counts."""

import argparse
from statistics import fmean

from harness import TESTS, WORK, figure, kept, run, shell
from workloads import command, softlbr_recording, timer_recording, workload

ACCURACY = TESTS / "tools/accuracy"
EXACT_ROUNDS = {"js": 100, "json": 6000, "image": 50, "threads": 400}
TAKES = 3  # Of softlbr, whose few hundred bursts leave much to chance.


def rate(name, recording, stages):
    """The score, and the share of hot locations at zero."""
    binary, profile = workload(name), WORK / "accuracy.prof"
    exact = kept(
        f"{binary.name}.exact",
        lambda path: run(ACCURACY, "exact", path, *command(name, binary, EXACT_ROUNDS[name])),
    )
    script = f'perf2ranges --no-stacks "$2" | {stages} | emit -f text -o "$3" 2>/dev/null'
    shell(script, binary, recording, profile)
    return [float(run(ACCURACY, what, profile, exact)) for what in ("score", "missed")]


def softlbr(name):
    recordings = (softlbr_recording(name, workload(name), take + 1) for take in range(TAKES))
    scores, missed = zip(*(rate(name, data, 'symbolize -b "$1"') for data in recordings))
    figure(f"softlbr, {name}: score, mean and worst", f"{fmean(scores):.3f}, {min(scores):.3f}")
    what = f"softlbr, {name}: hot locations at zero, mean and worst"
    figure(what, f"{fmean(missed):.1%}, {max(missed):.1%}")


def timer(name):
    stages = 'ip2ranges -b "$1" | symbolize -b "$1"'
    score, missed = rate(name, timer_recording(name, workload(name)), stages)
    figure(f"timer samples, {name}: score, and hot locations at zero", f"{score:.3f}, {missed:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=EXACT_ROUNDS, action="append")
    names = parser.parse_args().only or EXACT_ROUNDS
    for measure in softlbr, timer:
        for name in names:
            measure(name)


if __name__ == "__main__":
    main()
