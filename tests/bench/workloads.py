"""The programs that the benchmarks build, run and record."""

import hashlib
import os
from pathlib import Path

from harness import CLANG, CLANGXX, PROFDATA, TESTS, kept, measure, run

WORKLOADS = TESTS / "workloads"
FLAGS = {
    "plain": [],
    "line": os.environ["LINE_BUILD"].split(),
    "probe": os.environ["PROBE_BUILD"].split(),
}
SECONDS = 20  # The length of a run that softlbr or perf records.


def workload(name, kind="line", flags=(), profile=None, duktape=None):
    """Builds js, json or image as a plain, line or probe build, with a sample profile if given."""
    flags = [*FLAGS[kind], *map(str, flags)]
    identity = hashlib.sha256(repr(flags).encode())
    if profile:
        identity.update(Path(profile).read_bytes())
        flags.append(f"-fprofile-sample-use={profile}")
    compilers = {**os.environ, "CC": CLANG, "CXX": CLANGXX}
    if duktape:
        identity.update(Path(duktape).read_bytes())
        compilers["DUKTAPE_C"] = str(duktape)
    return kept(
        f"{name}.{kind}.{identity.hexdigest()[:10]}",
        lambda path: run(WORKLOADS / "build", name, path, *flags, env=compilers),
    )


def command(name, binary, rounds):
    """The command line that runs a workload, or python, for that many rounds."""
    scripts = {"js": [WORKLOADS / "mix.js"], "python": [WORKLOADS / "mix.py"]}
    return [binary, *scripts.get(name, []), rounds]


def stepper():
    source = TESTS / "tools/steplbr.c"
    return kept("steplbr", lambda path: run("cc", "-O2", source, "-o", path))


def recording(name, binary, samples=4000, stacks=False):
    """The reference recorder's (perf.data, text for llvm-profgen) of one workload."""

    def record(path):
        options = ["-n", samples, "-t", f"{path}.txt", "-o", path, *(["-g"] if stacks else [])]
        run(stepper(), *options, "--", *command(name, binary, 1_000_000))

    data = kept(f"{Path(binary).name}.{samples}{'.stacks' if stacks else ''}.data", record)
    return data, Path(f"{data}.txt")


def lasting(name, binary, seconds):
    """A command that runs for about that long on the clock."""
    rounds = 10
    while (wall := measure([command(name, binary, rounds)]).wall) < 0.4:
        rounds *= 4
    return command(name, binary, max(1, round(rounds * seconds / wall)))


def softlbr_recording(name, binary, take=1):
    """With stacks, and otherwise at its defaults."""
    return kept(
        f"{binary.name}.softlbr{take}.data",
        lambda path: run("softlbr", "-g", "-o", path, "--", *lasting(name, binary, SECONDS)),
    )


def timer_recording(name, binary):
    """With stacks, at perf's default rate."""
    perf = ["perf", "record", "-qN", "-e", "cpu-clock:u", "-g"]
    return kept(
        f"{binary.name}.timer.data",
        lambda path: run(*perf, "-o", path, "--", *lasting(name, binary, SECONDS)),
    )


def trained(name, kind, rounds):
    """The instrumentation profile of a run of that many rounds."""

    def train(path):
        binary = workload(name, kind, ["-fprofile-generate"])
        run(*command(name, binary, rounds), env={**os.environ, "LLVM_PROFILE_FILE": f"{path}.raw"})
        run(PROFDATA, "merge", f"{path}.raw", "-o", path)

    return kept(f"{name}.{kind}.{rounds}.profdata", train)
