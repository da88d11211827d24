"""The error that the verdict states, against the difference between repeated recordings."""

import itertools
import re
import statistics
from pathlib import Path

import workloads
from harness import TESTS, figure, kept, run, shell

TAKES = 6
# softlbr takes bursts of the usual length here, but ten times as often as by default.
RECORDERS = {
    "softlbr": (["softlbr", "-q", "--overhead", 30], (0.15, 0.6, 2.4)),
    "timer": (["perf", "record", "-qN", "-e", "cpu-clock:u"], (0.15, 0.6, 2.4)),
}


def profile(name: str, recorder: list[object], command: list[object]) -> Path:
    data = kept(f"{name}.data", lambda path: run(*recorder, "-o", path, "--", *command))
    convert = 'profpipe -b "$2" -f stream -o "$1.stream" "$1"'
    shell(f'{convert} && flatten "$1.stream" | emit -f text -o "$1.flat" 2>&1', data, command[0])
    return data


def verdict(data: Path) -> tuple[float, float]:
    """The stated error, and the number of bursts or else samples."""
    text = run("explain", f"{data}.stream")
    count = re.search(r"(\d+) bursts", text) or re.search(r"from (\d+) samples", text)
    return float(re.search(r"misplaces about ([\d.]+)%", text)[1]) / 100, float(count[1])


def measure(name: str, binary: Path) -> None:
    for way, (recorder, lengths) in RECORDERS.items():
        for seconds in lengths:
            command = workloads.lasting(name, binary, seconds)
            prefix = f"{binary.name}.{way}.{seconds}"
            takes = [profile(f"{prefix}.{take}", recorder, command) for take in range(TAKES)]
            errors, counts = zip(*map(verdict, takes), strict=True)
            true = statistics.fmean(
                1 - float(run(TESTS / "tools/accuracy", "score", f"{a}.flat", f"{b}.flat"))
                for a, b in itertools.combinations(takes, 2)
            )
            figure(
                f"{name}, {way}, {statistics.fmean(counts):.0f}: stated and measured error",
                f"{statistics.fmean(errors):.1%}",
                f"{true:.1%}",
                f"{min(errors) / true:.2f}x to {max(errors) / true:.2f}x",
            )


if __name__ == "__main__":
    for workload in "js", "json", "image":
        measure(workload, workloads.workload(workload))
