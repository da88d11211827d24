"""What every benchmark needs: commands, measurement, and the table of figures.

environment.bash sets BUILD and the toolchain's variables. Built programs and recordings are kept in
BENCH_WORK, by default BUILD/bench-work, so a second run measures without building again.
"""

import math
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ["BUILD"])
WORK = Path(os.environ["BENCH_WORK"])

CLANG, CLANGXX, PROFGEN, PROFDATA = (
    os.environ[name] for name in ("CLANG", "CLANGXX", "PROFGEN", "PROFDATA")
)


def run(*command, **options):
    """Runs a command that must succeed, and returns its standard output."""
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def shell(script, *arguments):
    """Runs bash with pipefail. Paths go in `arguments`, as "$1" and so on."""
    return run("bash", "-euo", "pipefail", "-c", script, "bash", *arguments)


def kept(name, make):
    """The path WORK/name, after calling make(path) unless an earlier run has."""
    path = WORK / name
    done = WORK / f"{name}.done"
    if not done.exists():
        make(path)
        done.touch()
    return path


@dataclass
class Usage:
    wall: float
    cpu: float
    peak_mb: float  # The sum of the stages' peaks.


def measure(pipeline):
    """Runs a list of commands as one pipeline, discarding its output."""
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/errors", "w+") as errors:
        stages = []
        start = time.perf_counter()
        for number, stage in enumerate(pipeline):
            # A direct child would report this interpreter's peak as its own.
            words = ["/usr/bin/time", "-f", "%M", "-o", f"{scratch}/{number}", *map(str, stage)]
            source = stages[-1].stdout if stages else subprocess.DEVNULL
            sink = subprocess.DEVNULL if number == len(pipeline) - 1 else subprocess.PIPE
            stages.append(subprocess.Popen(words, stdin=source, stdout=sink, stderr=errors))
            if number:
                source.close()
        cpu = 0
        for stage in stages:
            _, stage.returncode, usage = os.wait4(stage.pid, 0)
            cpu += usage.ru_utime + usage.ru_stime
        wall = time.perf_counter() - start
        if any(stage.returncode for stage in stages):
            errors.seek(0)
            raise RuntimeError(f"{pipeline} failed:\n{errors.read()}")
        peaks = (int(Path(f"{scratch}/{n}").read_text()) for n in range(len(stages)))
        return Usage(wall, cpu, sum(peaks) / 1024)


def interleave(pipelines, runs):
    """Measures each of {name: pipeline} in turn, starting each round with the next one."""
    names = list(pipelines)
    usages = {name: [] for name in names}
    for turn in range(runs):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            usages[name].append(measure(pipelines[name]))
    return usages


@dataclass
class Ratio:
    """A geometric mean, with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self):
        digits = 1 if self.value >= 5 else 2 if self.value >= 1.5 else 3
        return f"{self.value:.{digits}f}x ({self.low:.{digits}f} to {self.high:.{digits}f})"


def student_t(freedom):
    """The two-sided 95% point: tabled for few runs, and by its series beyond."""
    table = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78}
    return table.get(freedom, 1.96 + 2.37 / freedom + 2.82 / freedom**2 + 2.56 / freedom**3)


def speedup(base, other, by="wall"):
    """How many times faster `other` is than `base`, two lists from one interleave()."""
    logs = [math.log(getattr(b, by) / getattr(o, by)) for b, o in zip(base, other, strict=True)]
    mean = statistics.fmean(logs)
    margin = student_t(len(logs) - 1) * statistics.stdev(logs) / math.sqrt(len(logs))
    return Ratio(math.exp(mean), math.exp(mean - margin), math.exp(mean + margin))


def typical(usages, average=statistics.median):
    """Average times, and the highest peak."""
    return Usage(
        average(usage.wall for usage in usages),
        average(usage.cpu for usage in usages),
        max(usage.peak_mb for usage in usages),
    )


def figure(what, ours, peer="-", result="-"):
    """Adds one row to the table that tests/bench/run prints at the end."""
    row = "\t".join(map(str, (what, ours, peer, result)))
    print(row, flush=True)
    with open(os.environ["BENCH_FIGURES"], "a") as table:
        print(row, file=table)


def race(what, ours, peer, runs=5):
    """Measures two pipelines side by side, and adds their times and memory to the table."""
    usages = interleave({"ours": ours, "peer": peer}, runs)
    a, b = typical(usages["ours"]), typical(usages["peer"])
    for by in ("wall", "cpu"):
        ratio = speedup(usages["peer"], usages["ours"], by)
        figure(f"{what}: {by} time", f"{getattr(a, by):.3f} s", f"{getattr(b, by):.3f} s", ratio)
    share = f"{a.peak_mb / b.peak_mb:.0%}"
    figure(f"{what}: memory", f"{a.peak_mb:.0f} MB", f"{b.peak_mb:.0f} MB", share)
    return a, b
