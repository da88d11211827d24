"""gcc.py [GCC_PREFIX]: GCC's speed-up by the manual's recipe, beside its instrumented build's.

GCC_PREFIX is put before gcc and g++, to measure another installation.
"""

import argparse
import hashlib
import os
import re
from pathlib import Path

import harness
import workloads

ROUNDS = {"js": 25, "json": 700}


def annotated_blocks(dump: Path) -> int:
    """Guessed counts are printed as "local count"."""
    blocks = len(re.findall(r"<bb \d+> \[count: [1-9]", dump.read_text()))
    if not blocks:
        raise RuntimeError(f"{dump} shows no count from the profile")
    return blocks


class Gcc:
    def __init__(self, prefix: str) -> None:
        self.environment = {**os.environ, "CC": f"{prefix}gcc", "CXX": f"{prefix}g++"}
        self.release = harness.run(f"{prefix}gcc", "-dumpversion").strip().split(".")[0]
        script = 'eval "$(profpipe --flags "$1")"; echo "$FINAL_FLAGS"'
        final = harness.shell(script, f"{prefix}gcc").split()
        self.tuning = [flag for flag in final if not flag.startswith("-fauto-profile")]

    def build(self, name: str, variant: str, *flags: str) -> Path:
        def make(path: Path) -> None:
            # GCC names its counter files after -dumpbase, and must find them again.
            words = ["-idirafter", "/usr/include", "-dumpbase", f"{name}.gcc{self.release}", *flags]
            harness.run(workloads.WORKLOADS / "build", name, path, *words, env=self.environment)

        return harness.kept(f"{name}.gcc{self.release}.{variant}", make)

    def instrumented(self, name: str, variant: str, *flags: str) -> Path:
        counting = self.build(name, "counting", "-fprofile-generate")
        harness.run(*workloads.command(name, counting, ROUNDS[name]))
        return self.build(name, variant, "-fprofile-use", "-Werror=missing-profile", *flags)

    def sampled(self, name: str, plain: Path) -> Path:
        profile = Path(f"{plain}.afdo")
        data = workloads.softlbr_recording(name, plain)
        harness.run("profpipe", "-f", "gcc", "-b", plain, "-o", profile, data)
        identity = hashlib.sha256(profile.read_bytes()).hexdigest()[:10]
        dump = Path(f"{plain}.{identity}.dump")
        flags = (f"-fauto-profile={profile}", f"-fdump-ipa-afdo={dump}", *self.tuning)
        binary = self.build(name, f"sampled.{identity}", *flags)
        title = f"gcc {self.release}, {name}: blocks with a count in GCC's dump"
        harness.figure(title, annotated_blocks(dump))
        return binary


def compare(gcc: Gcc, name: str, runs: int) -> None:
    """The recipe's other flags are also tried on their own, and with counters."""
    plain = gcc.build(name, "plain", "-g", "-Wl,--build-id")
    builds = {
        "plain": plain,
        "the recipe": gcc.sampled(name, plain),
        "its flags without a profile": gcc.build(name, "tuned", *gcc.tuning),
        "-fprofile-use": gcc.instrumented(name, "instrumented"),
        "-fprofile-use with those flags": gcc.instrumented(name, "both", *gcc.tuning),
    }
    commands = {key: workloads.command(name, path, ROUNDS[name]) for key, path in builds.items()}
    if len({harness.run(*command) for command in commands.values()}) != 1:
        raise RuntimeError(f"the builds of {name} print different results")
    usages = harness.interleave({key: [command] for key, command in commands.items()}, runs)
    for way in list(builds)[1:]:
        gain = harness.speedup(usages["plain"], usages[way], "cpu")
        harness.figure(f"gcc {gcc.release}, {name}: speed-up, {way}", gain)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="?", default="")
    parser.add_argument("--runs", type=int, default=100)
    options = parser.parse_args()
    for workload in ROUNDS:
        compare(Gcc(options.prefix), workload, options.runs)
