"""Profiles from timer samples alone: how close they come, and what they gain.

Each workload is recorded for 20 processor-seconds at perf's default rate. Gains are those of probe
profiles over plain -O2, beside the reference recorder's branches and stacks through llvm-profgen.
"""

import argparse
import statistics
from pathlib import Path

import harness
from harness import PROFGEN, WORK, command, figure, kept, run, shell, workload

SECONDS = 20
CONVERSIONS = {
    "no stacks": 'perf2ranges --no-stacks "$2" | ip2ranges -b "$1" | symbolize -b "$1"',
    "call targets": 'perf2ranges "$2" | ip2ranges -b "$1" --max-depth 0 | symbolize -b "$1"',
    "contexts": 'perf2ranges "$2" | ip2ranges -b "$1" | symbolize -b "$1" | preinline -b "$1"',
}


def timer_recording(name: str, binary: Path) -> Path:
    def record(path: Path) -> None:
        program = command(name, binary, harness.rounds_for(name, binary, SECONDS))
        run("perf", "record", "-q", "-e", "cpu-clock:u", "-g", "-o", path, "--", *program)

    return kept(f"{binary.name}.timer.data", record)


def convert(name: str, binary: Path, conversion: str, form: str) -> Path:
    profile = WORK / f"{binary.name}.timer.{conversion.replace(' ', '-')}.prof"
    script = CONVERSIONS[conversion] + ' | emit -f "$3" -o "$4"'
    shell(script, binary, timer_recording(name, binary), form, profile)
    return profile


def measure_accuracy(names: list[str]) -> None:
    scores = []
    for name in names:
        binary = workload(name)
        score, missed = harness.accuracy(name, binary, convert(name, binary, "no stacks", "text"))
        figure(f"timer samples, {name}: score", f"{score:.3f}")
        figure(f"timer samples, {name}: hot locations at zero", f"{missed:.1%}")
        scores.append(score)
    figure("timer samples: mean score", f"{statistics.fmean(scores):.3f}")


def peer_profile(name: str, binary: Path) -> Path:
    _, text = harness.recording(name, binary, stacks=True)
    return kept(
        f"{text.name}.profgen",
        lambda path: run(PROFGEN, "--binary", binary, "--perfscript", text, "-o", path),
    )


def measure_gain(name: str, runs: int) -> None:
    probed = workload(name, "probe")
    profiles = {each: convert(name, probed, each, "extbinary") for each in CONVERSIONS}
    profiles["peer"] = peer_profile(name, probed)
    builds = {each: workload(name, "probe", profile=path) for each, path in profiles.items()}
    builds["plain"] = workload(name, "plain")
    rounds = harness.rounds_for(name, builds["plain"], 0.15)
    pipelines = {each: [command(name, build, rounds)] for each, build in builds.items()}
    usages = harness.interleave(pipelines, runs)
    peer = harness.speedup(usages["plain"], usages["peer"], "cpu")
    for each in CONVERSIONS:
        ours = harness.speedup(usages["plain"], usages[each], "cpu")
        share = f"{(ours.value - 1) / (peer.value - 1):.0%} of the gain" if peer.low > 1 else "-"
        figure(f"timer samples, {each}, {name}: speed-up", ours, peer, share)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accuracy", nargs="*", default=["js", "json", "image", "threads"])
    parser.add_argument("--gain", nargs="*", default=["js", "json"])
    parser.add_argument("--runs", type=int, default=50)
    options = parser.parse_args()
    if options.accuracy:
        measure_accuracy(options.accuracy)
    for name in options.gain:
        measure_gain(name, options.runs)


if __name__ == "__main__":
    main()
