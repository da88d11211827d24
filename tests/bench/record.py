"""softlbr: what it costs, how close its profiles come, what they gain, and whether it does harm."""

import argparse
import statistics
import subprocess
from pathlib import Path

import harness
from harness import PROFGEN, TESTS, WORK, command, figure, kept, run, shell, workload

GAIN_CONVERSIONS = {
    "no stacks": 'perf2ranges --no-stacks "$2" | symbolize -b "$1"',
    "stacks": 'perf2ranges "$2" | unwind -b "$1" | symbolize -b "$1" | preinline -b "$1"',
}


def recorder(output: Path, *options: str) -> list:
    return ["softlbr", *options, "-o", output, "--"]


def timed_command(name: str, binary: Path, seconds: float) -> list:
    """A run of about that many seconds on the clock, also where threads share the work."""
    program = command(name, binary, harness.rounds_for(name, binary, 0.5))
    program[-1] = round(program[-1] * seconds / harness.measure([program]).wall)
    return program


def time_in_user_mode(log: Path) -> float:
    """The median over the logged runs of user time over time on the clock."""
    runs = (line.split() for line in log.read_text().splitlines())
    return statistics.median(float(user) / float(wall) for wall, user in runs)


def measure_overhead(name: str, seconds: float, runs: int) -> None:
    program = timed_command(name, workload(name), seconds)
    logs = {each: WORK / f"overhead.{each}.log" for each in ("alone", "recorded")}
    pipelines = {}
    for each, log in logs.items():
        log.write_text("")
        timed = ["bash", "-c", 'TIMEFORMAT="%R %U"; { time "$@"; } 2>>"$0"', log, *program]
        pipelines[each] = [
            timed if each == "alone" else [*recorder(WORK / "overhead.data"), *timed]
        ]
    usages = harness.interleave(pipelines, runs)
    for by in ("wall", "cpu"):
        ratio = harness.speedup(usages["recorded"], usages["alone"], by)
        figure(f"softlbr, {name}: {by} time, recorded over alone", ratio)
    # Much steadier than those ratios, but blind to cold caches.
    lost = time_in_user_mode(logs["alone"]) / time_in_user_mode(logs["recorded"]) - 1
    figure(f"softlbr, {name}: time kept from running", f"{lost:.1%}")


def measure_accuracy(name: str, seconds: float) -> None:
    binary = workload(name)
    data, profile = WORK / f"{binary.name}.softlbr.data", WORK / f"{binary.name}.softlbr.prof"
    run(*recorder(data), *timed_command(name, binary, seconds))
    shell('perf2ranges "$2" | symbolize -b "$1" | emit -f text -o "$3"', binary, data, profile)
    score, missed = harness.accuracy(name, binary, profile)
    figure(f"softlbr, {name}: score", f"{score:.3f}")
    figure(f"softlbr, {name}: hot locations at zero", f"{missed:.1%}")


def instrumented_build(name: str) -> Path:
    def make(path: Path) -> None:
        raw = WORK / f"{name}.raw"
        binary = workload(name, "plain", [f"-fprofile-generate={raw}"])
        run(*command(name, binary, harness.rounds_for(name, binary, 1)))
        run(harness.PROFDATA, "merge", "-o", path, raw)

    return workload(name, "plain", [f"-fprofile-use={kept(f'{name}.instrumented.profdata', make)}"])


def gain_builds(name: str, seconds: float) -> dict[str, Path]:
    probed = workload(name, "probe")
    data = kept(
        f"{probed.name}.softlbr.{seconds:g}.data",
        lambda path: run(*recorder(path, "-g"), *timed_command(name, probed, seconds)),
    )
    _, text = harness.recording(name, probed, stacks=True)
    profiles = {
        "peer": kept(
            f"{text.name}.profgen",
            lambda path: run(PROFGEN, "--binary", probed, "--perfscript", text, "-o", path),
        )
    }
    for each, script in GAIN_CONVERSIONS.items():
        profiles[each] = Path(f"{data}.{each.replace(' ', '-')}.prof")
        shell(script + ' | emit -o "$3"', probed, data, profiles[each])
    builds = {each: workload(name, "probe", profile=path) for each, path in profiles.items()}
    return {**builds, "instrumented": instrumented_build(name), "plain": workload(name, "plain")}


def measure_gain(name: str, seconds: float, runs: int) -> None:
    builds = gain_builds(name, seconds)
    rounds = harness.rounds_for(name, builds["plain"], 0.15)
    pipelines = {each: [command(name, build, rounds)] for each, build in builds.items()}
    usages = harness.interleave(pipelines, runs)
    gains = {each: harness.speedup(usages["plain"], usages[each], "cpu") for each in builds}
    for each in GAIN_CONVERSIONS:
        lead = harness.speedup(usages["peer"], usages[each], "cpu")
        figure(f"softlbr, {each}, {name}: speed-up", gains[each], gains["peer"], lead)
    figure(f"instrumentation, {name}: speed-up", gains["instrumented"])


def stress(rounds: int) -> None:
    program = WORK / "delicate"
    run("cc", "-O2", TESTS / "programs/delicate.c", "-pthread", "-o", program)
    script = [TESTS / "tools/stress-softlbr", program, str(rounds)]
    result = subprocess.run(script, stdout=subprocess.PIPE, text=True, check=False)
    figure("softlbr, killed midway", result.stdout.splitlines()[-1])
    if result.returncode:
        raise SystemExit(result.stdout)


def main() -> None:
    everything = ["js", "json", "image", "threads"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="the length of a recorded run")
    parser.add_argument("--accuracy", nargs="*", default=everything)
    parser.add_argument("--overhead", nargs="*", default=everything)
    parser.add_argument("--overhead-runs", type=int, default=8)
    parser.add_argument("--gain", nargs="*", default=["js", "json"])
    parser.add_argument("--gain-runs", type=int, default=50)
    parser.add_argument("--stress", type=int, default=200, help="rounds")
    options = parser.parse_args()
    for name in options.accuracy:
        measure_accuracy(name, options.seconds)
    for name in options.overhead:
        measure_overhead(name, options.seconds, options.overhead_runs)
    for name in options.gain:
        measure_gain(name, options.seconds, options.gain_runs)
    if options.stress:
        stress(options.stress)


if __name__ == "__main__":
    main()
