"""gcc.py [GCC_PREFIX]: GCC's speed-up from our profile, beside its instrumented build's.

GCC_PREFIX is put before gcc and g++, to measure another installation.
"""

import hashlib
import os
import re
import sys
from pathlib import Path

import harness
import workloads

ROUNDS = {"js": 15, "json": 400}
RUNS = 100
SAMPLES = 6000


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

    def build(self, name: str, variant: str, *flags: str) -> Path:
        def make(path: Path) -> None:
            # GCC names its counter files after -dumpbase, and must find them again.
            words = [
                "-g",
                "-idirafter",
                "/usr/include",
                "-dumpbase",
                f"{name}.gcc{self.release}",
                *flags,
            ]
            harness.run(workloads.WORKLOADS / "build", name, path, *words, env=self.environment)

        return harness.kept(f"{name}.gcc{self.release}.{variant}", make)

    def instrumented(self, name: str) -> Path:
        counting = self.build(name, "counting", "-fprofile-generate")
        harness.run(*workloads.command(name, counting, ROUNDS[name]))
        return self.build(name, "instrumented", "-fprofile-use", "-Werror=missing-profile")

    def sampled(self, name: str, plain: Path) -> Path:
        data, _ = workloads.recording(name, plain, SAMPLES)
        profile = Path(f"{plain}.afdo")
        harness.shell(
            'perf2ranges "$1" | symbolize -b "$2" | emit -f gcc --gcc-version "$3" -o "$4"',
            *(data, plain, self.release, profile),
        )
        identity = hashlib.sha256(profile.read_bytes()).hexdigest()[:10]
        dump = Path(f"{plain}.{identity}.dump")
        flags = (f"-fauto-profile={profile}", f"-fdump-ipa-afdo={dump}")
        binary = self.build(name, f"sampled.{identity}", *flags)
        title = f"gcc {self.release}, {name}: blocks with a count in GCC's dump"
        harness.figure(title, annotated_blocks(dump))
        return binary


def compare(gcc: Gcc, name: str) -> None:
    plain = gcc.build(name, "plain")
    builds = {"plain": plain, "ours": gcc.sampled(name, plain), "peer": gcc.instrumented(name)}
    commands = {key: workloads.command(name, path, ROUNDS[name]) for key, path in builds.items()}
    if len({harness.run(*command) for command in commands.values()}) != 1:
        raise RuntimeError(f"the builds of {name} print different results")
    usages = harness.interleave({key: [command] for key, command in commands.items()}, RUNS)
    harness.figure(
        f"gcc {gcc.release}, {name}: speed-up over -O2 (the peer is -fprofile-use)",
        harness.speedup(usages["plain"], usages["ours"], "cpu"),
        harness.speedup(usages["plain"], usages["peer"], "cpu"),
    )


if __name__ == "__main__":
    for workload in ROUNDS:
        compare(Gcc(sys.argv[1] if len(sys.argv) > 1 else ""), workload)
