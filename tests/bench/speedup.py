"""Rebuilds each workload with a profile of probes with stacks, and measures how much faster it runs.

Probes and frame pointers cost time of their own, so the recorded build is timed too. image, whose
loops suffer most, is also rebuilt with the probes removed once the profile has been applied.
"""

import argparse
from pathlib import Path

import harness
from harness import PROFDATA, PROFGEN, figure, kept, run, shell, speedup, workload

ROUNDS = {"js": 10, "json": 100, "image": 10}  # About 0.1 s.
REMOVE_PROBES = ["-mllvm", "-sample-profile-remove-probe"]


def instrumented(name: str) -> Path:
    counting = workload(name, "plain", ["-fprofile-generate"])

    def train(path: Path) -> None:
        command = harness.command(name, counting, ROUNDS[name])
        shell('LLVM_PROFILE_FILE="$1.raw" "${@:2}"', path, *command)
        run(PROFDATA, "merge", f"{path}.raw", "-o", path)

    return workload(name, "plain", [f"-fprofile-use={kept(f'{name}.profdata', train)}"])


def builds(name: str, samples: int) -> dict[str, Path]:
    recorded = workload(name, "probe")
    data, text = harness.recording(name, recorded, samples, stacks=True)
    ours, peer = (Path(f"speedup.{name}.{tool}.prof").resolve() for tool in ("ours", "peer"))
    stages = 'unwind -b "$1" | symbolize -b "$1" | preinline -b "$1" | emit -o "$3" 2>/dev/null'
    shell(f'perf2ranges "$2" | {stages}', recorded, data, ours)
    shell('"$@" 2>/dev/null', PROFGEN, f"--binary={recorded}", f"--perfscript={text}", "-o", peer)
    binaries = {
        "plain": workload(name, "plain"),
        "recorded": recorded,
        "instrumented": instrumented(name),
        "ours": workload(name, "probe", profile=ours),
        "peer": workload(name, "probe", profile=peer),
    }
    if name == "image":
        binaries["removed"] = workload(name, "probe", REMOVE_PROBES, ours)
    return binaries


def compare(name: str, binaries: dict[str, Path], runs: int) -> None:
    commands = {key: harness.command(name, path, ROUNDS[name]) for key, path in binaries.items()}
    if len({run(*command) for command in commands.values()}) != 1:
        raise RuntimeError(f"the builds of {name} print different results")
    usages = harness.interleave({key: [command] for key, command in commands.items()}, runs)
    gain = {key: speedup(usages["plain"], usages[key], "cpu") for key in usages}
    against_peer = speedup(usages["peer"], usages["ours"], "cpu")
    figure(f"{name}: speed-up, probes with stacks", gain["ours"], gain["peer"], against_peer)
    figure(f"{name}: speed-up, instrumented", "-", gain["instrumented"])
    figure(f"{name}: speed-up, probes and no profile", "-", gain["recorded"])
    if "removed" in gain:
        figure(f"{name}: speed-up, probes with stacks, probes then removed", gain["removed"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=ROUNDS, action="append")
    parser.add_argument("--runs", type=int, default=40, help="0 only builds")
    parser.add_argument("--samples", type=int, default=6000)
    options = parser.parse_args()
    for name in options.only or ROUNDS:
        binaries = builds(name, options.samples)
        if options.runs:
            compare(name, binaries, options.runs)


if __name__ == "__main__":
    main()
