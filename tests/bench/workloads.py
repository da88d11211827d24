"""The programs that the benchmarks build, run and record."""

import functools
import hashlib
import os
from pathlib import Path

from harness import CLANG, CLANGXX, PROFDATA, TESTS, WORK, kept, measure, run

WORKLOADS = TESTS / "workloads"
FLAGS = {
    "plain": [],
    "line": os.environ["LINE_BUILD"].split(),
    "probe": os.environ["PROBE_BUILD"].split(),
}
FEW_ROUNDS = {
    "js": 40,
    "json": 2000,
    "image": 20,
    "threads": 200,
    "service": 30_000,
    "server": 8000,
}
SECONDS = 20  # The length of a run that softlbr or perf records.


def workload(name, kind="line", flags=(), profile=None, duktape=None):
    """Builds a workload as a plain, line or probe build, with a sample profile if given."""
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


def assembly(other):
    """The assembler's input: Duktape, or the json workload as the other one."""
    compiler, source = (
        (CLANGXX, WORKLOADS / "jsonbench.cc") if other else (CLANG, "/usr/share/duktape/duktape.c")
    )
    flags = ["-S", "-gdwarf-4", "-fno-addrsig", "-fno-integrated-as"]
    return kept(f"{Path(source).stem}.s", lambda path: run(compiler, *flags, source, "-o", path))


def command(name, binary, rounds, other=False):
    """The command line that runs a workload, or python, for that many rounds. With `other`, js and
    the assembler get an input other than the training one."""
    if name == "assembler":
        once = [binary, assembly(other), "-o", WORK / "assembled.o"]
        repeat = ["sh", "-ec", 'for _ in $(seq "$0"); do "$@"; done', rounds]
        return once if rounds == 1 else [*repeat, *once]
    scripts = {"js": [WORKLOADS / ("other.js" if other else "mix.js")]}
    scripts["python"] = [WORKLOADS / "mix.py"]
    return [binary, *scripts.get(name, []), rounds]


def loaded(name, words, other=False):
    """What runs a command line that contains the workload's: the server needs its client."""
    client = ["env", f"LOAD={'other' if other else ''}", WORKLOADS / "under-load"]
    return [*client, *words] if name == "server" else words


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


@functools.cache
def seconds_per_round(name, binary):
    """From the difference between two runs, so that the program's start does not count."""

    def seconds(rounds):
        return measure([loaded(name, command(name, binary, rounds))]).wall

    rounds = FEW_ROUNDS.get(name, 1)
    short = seconds(rounds)
    while (long := seconds(4 * rounds)) < short + 0.5:
        rounds, short = 4 * rounds, long
    return (long - short) / (3 * rounds)


def lasting(name, binary, seconds):
    """A command that runs for about that long on the clock."""
    return command(name, binary, max(1, round(seconds / seconds_per_round(name, binary))))


def recorded(name, binary, label, recorder):
    def record(path):
        run(*loaded(name, [*recorder, "-o", path, "--", *lasting(name, binary, SECONDS)]))

    return kept(f"{binary.name}.{label}.data", record)


def softlbr_recording(name, binary, take=1):
    """With stacks, and otherwise at its defaults."""
    return recorded(name, binary, f"softlbr{take}", ["softlbr", "-g"])


def timer_recording(name, binary, take=1):
    """With stacks, at perf's default rate."""
    recorder = ["perf", "record", "-qN", "-e", "cpu-clock:u", "-g"]
    return recorded(name, binary, f"timer{take}", recorder)


def trained(name, kind, rounds):
    """The instrumentation profile of a run of that many rounds."""

    def train(path):
        binary = workload(name, kind, ["-fprofile-generate"])
        environment = {**os.environ, "LLVM_PROFILE_FILE": f"{path}.raw"}
        run(*loaded(name, command(name, binary, rounds)), env=environment)
        run(PROFDATA, "merge", f"{path}.raw", "-o", path)

    return kept(f"{name}.{kind}.{rounds}.profdata", train)
