"""Rebuilds each workload with each kind of probe profile, and measures how much faster it runs than
with plain -O2. The peer is llvm-profgen, on the reference recorder's samples.

Probes and frame pointers cost time of their own. So the recorded build is timed too, and also a
final build that has no frame pointers and drops its probes once the profile has been applied.

A user records once, and runs the program on other input. So `--once` makes a final build from each
of several recordings of softlbr, and compares them with instrumentation on a second input.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

from harness import PROFGEN, figure, interleave, run, shell, speedup
from workloads import (
    command,
    loaded,
    recording,
    softlbr_recording,
    timer_recording,
    trained,
    workload,
)

ROUNDS = {"js": 10, "json": 400, "image": 5}  # Short runs, between which a machine drifts little.
ROUNDS_ONCE = {"js": 10, "server": 10_000, "assembler": 1}
FINAL = ["-fomit-frame-pointer", "-mllvm", "-sample-profile-remove-probe"]

CONTEXTS = 'symbolize -b "$1" | preinline -b "$1"'
UNWOUND = f'perf2ranges "$2" | unwind -b "$1" | {CONTEXTS}'
# For each way to a profile: the recorder, and the stages before emit.
WAYS = {
    "stepper": (lambda name, binary: recording(name, binary, stacks=True)[0], UNWOUND),
    "softlbr": (softlbr_recording, UNWOUND),
    "softlbr, no stacks": (softlbr_recording, 'perf2ranges --no-stacks "$2" | symbolize -b "$1"'),
    "timer samples": (
        timer_recording,
        'perf2ranges "$2" | ip2ranges -b "$1" --max-depth 0 | symbolize -b "$1"',
    ),
    "timer samples, contexts": (
        timer_recording,
        f'perf2ranges "$2" | ip2ranges -b "$1" | {CONTEXTS}',
    ),
}


def profiles(name, recorded):
    paths = {way: Path(f"speedup.{name}.{way}.prof").resolve() for way in ["peer", *WAYS]}
    _, text = recording(name, recorded, stacks=True)
    shell(
        '"$@" 2>/dev/null', PROFGEN, "--binary", recorded, "--perfscript", text, "-o", paths["peer"]
    )
    for way, (record, stages) in WAYS.items():
        shell(f'{stages} | emit -o "$3" 2>/dev/null', recorded, record(name, recorded), paths[way])
    return paths


def builds(name):
    recorded = workload(name, "probe")
    paths = profiles(name, recorded)
    counters = trained(name, "plain", 10 * ROUNDS[name])
    return {
        "plain": workload(name, "plain"),
        "probes and no profile": recorded,
        **{way: workload(name, "probe", profile=path) for way, path in paths.items()},
        "softlbr, final build": workload(name, "probe", FINAL, paths["softlbr"]),
        "instrumented": workload(name, "plain", [f"-fprofile-use={counters}"]),
    }


def compare(name, binaries, runs):
    commands = {way: command(name, path, ROUNDS[name]) for way, path in binaries.items()}
    if len({run(*words) for words in commands.values()}) != 1:
        raise RuntimeError(f"the builds of {name} print different results")
    usages = interleave({way: [words] for way, words in commands.items()}, runs)
    gains = {way: speedup(usages["plain"], usages[way], "cpu") for way in usages}
    for way in usages:
        if way not in ("plain", "peer"):
            lead = speedup(usages["peer"], usages[way], "cpu")
            figure(f"{name}: speed-up, {way}", gains[way], gains["peer"], lead)


def builds_from_single_recordings(name, takes):
    recorded = workload(name, "probe")
    counters = trained(name, "plain", 10 * ROUNDS_ONCE[name])
    binaries = {
        "plain": workload(name, "plain"),
        "instrumented": workload(name, "plain", [f"-fprofile-use={counters}"]),
    }
    for take in range(1, takes + 1):
        profile = Path(f"speedup.{name}.take{take}.prof").resolve()
        data = softlbr_recording(name, recorded, take)
        shell(f'{UNWOUND} | emit -o "$3" 2>/dev/null', recorded, data, profile)
        binaries[take] = workload(name, "probe", FINAL, profile)
    return binaries


def compare_single_recordings(name, binaries, runs):
    pipelines = {
        way: [loaded(name, command(name, path, ROUNDS_ONCE[name], other=True), other=True)]
        for way, path in binaries.items()
    }
    usages = interleave(pipelines, runs)
    plain = usages.pop("plain")
    peer = speedup(plain, usages.pop("instrumented"), "cpu")
    gains = sorted((speedup(plain, each, "cpu") for each in usages.values()), key=lambda r: r.value)
    mean = geometric_mean(gain.value for gain in gains)
    for what, shown, value in ("mean", f"{mean:.3f}x", mean), ("worst", gains[0], gains[0].value):
        share = f"{(value - 1) / (peer.value - 1):.0%} of the gain" if peer.low > 1 else "no gain"
        title = f"{name}, other input: {what} of {len(gains)} recordings, beside instrumentation"
        figure(title, shown, peer, share)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=ROUNDS | ROUNDS_ONCE, action="append")
    parser.add_argument("--once", action="store_true", help="only the single recordings")
    parser.add_argument("--takes", type=int, default=5, help="how many of those")
    parser.add_argument("--runs", type=int, default=120, help="0 only builds")
    options = parser.parse_args()
    for name in options.only or ROUNDS | ROUNDS_ONCE:
        if name in ROUNDS and not options.once:
            binaries = builds(name)
            if options.runs:
                compare(name, binaries, options.runs)
        if name in ROUNDS_ONCE:
            binaries = builds_from_single_recordings(name, options.takes)
            if options.runs:
                compare_single_recordings(name, binaries, options.runs)


if __name__ == "__main__":
    main()
