"""softlbr for AArch64, on real kernels in qemu. This shows what is recorded, and nothing of speed.

branches: js, json and service against exact counts from qemu's user mode, and clang on the profile.
native:   ./bootstrap build in an arm64 Debian.
tests:    softlbr's own test files in that Debian.
pages:    tests/softlbr-aarch64.bats on kernels with pages of 16 and 64 KiB.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

from harness import BUILD, CLANG, TESTS, WORK, figure, kept, run, shell
from workloads import WORKLOADS, workload

TOOLS = TESTS / "tools"
SOURCE = TESTS.parent
PROCESSORS = {"neoverse-n1": [], "max,sve256=on,pauth-impdef=on": ["-M", "mte=on"]}
CROSS = ["--target=aarch64-linux-gnu", "-static", "-mbranch-protection=standard", "-w"]
EXACT_ROUNDS = {"js": 2, "json": 100, "service": 20000}
GUEST_SECONDS = 4
HOT_SHARE = 0.99
DEBIAN = """apt base-files bash bats bats-assert bats-support binutils coreutils dash diffutils dpkg
    findutils grep gzip libc-bin linux-perf mawk procps python3 sed tar time util-linux"""


def fresh(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir()
    return WORK / name


def guest(root: Path, job: str, *options: object, real_time: bool = False) -> Path:
    """Runs a shell script in a guest with these files, and returns the directory of its results."""
    (root / "job").write_text(f"#!/busybox/sh -e\n{job}\n")
    (root / "job").chmod(0o755)
    results = fresh(f"{root.name}.results")
    environment = {**os.environ, "REAL_TIME": "yes" if real_time else ""}
    run(TOOLS / "arm64-guest", root, results, *options, env=environment)
    return results


def arguments(name: str, rounds: int, folder: Path) -> list[str]:
    return [*([str(folder / "mix.js")] if name == "js" else []), str(rounds)]


def recorder() -> Path:
    """The directory of softlbr and its test programs, cross-compiled."""
    folder = WORK / "arm64-recorder"
    folder.mkdir(exist_ok=True)
    settings = [f"SOURCE={SOURCE}", f"CONFIG={BUILD}/config.h"]
    run("make", "-s", "-C", folder, "-f", TOOLS / "arm64-recorder.mk", *settings)
    return folder


def record(name: str, binary: Path, processor: str) -> Path:
    """Attaches once the program is past its start."""
    root = fresh("arm64-workload")
    for folder in "bin", "lib":
        (root / folder).mkdir()
    for path in recorder() / "softlbr", binary, WORKLOADS / "mix.js":
        shutil.copy(path, root / "bin")
    for library in "ld-linux-aarch64.so.1", "libc.so.6", "libm.so.6":
        found = run("aarch64-linux-gnu-gcc", f"-print-file-name={library}")
        shutil.copy(found.strip(), root / "lib")
    job = f"""{binary.name} {" ".join(arguments(name, 10**9, Path("/bin")))} >/dev/null &
        sleep 1
        softlbr -g --overhead 80 -F 20000 -d {GUEST_SECONDS} -o perf.data -p $!
        kill $!"""
    return guest(root, job, "-cpu", processor, *PROCESSORS[processor])


def branches_in(binary: Path) -> dict[int, int | None]:
    """Every branch's address, with its target if it is conditional."""
    listing = run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", binary)
    rows = re.findall(r"(?m)^ +(\w+):\t(b\.\w+|[ct]bn?z|bl?r?|ret\w*)\b(?:.*?(\w+) <)?", listing)
    return {
        int(address, 16): int(target, 16) if kind[:2] in ("b.", "cb", "tb") else None
        for address, kind, target in rows
    }


def exact_outcomes(
    name: str, binary: Path, rounds: int, branches: dict[int, int | None]
) -> Counter:
    """{(address, whether taken): count}. qemu logs each block, which ends at the first branch."""
    count_pairs = """qemu-aarch64 -cpu neoverse-n1 -d exec,nochain -D /dev/fd/3 "$@" 3>&1 >/dev/null |
        awk -F / '{ pairs[last " " $2]++; last = $2 } END { for (p in pairs) print p, pairs[p] }'"""
    command = [binary, *arguments(name, rounds, WORKLOADS)]
    pairs = kept(
        f"{binary.name}.{rounds}.blocks", lambda out: out.write_text(shell(count_pairs, *command))
    )
    outcomes = Counter()
    for start, following, count in re.findall(r"(?m)^(\w+) (\w+) (\d+)", pairs.read_text()):
        end = next((at for at in range(int(start, 16), 1 << 24, 4) if at in branches), None)
        if end and branches[end] and int(following, 16) in (branches[end], end + 4):
            outcomes[end, int(following, 16) != end + 4] += int(count)
    return outcomes


def recorded_outcomes(recording: Path, branches: dict[int, int | None]) -> Counter:
    ranges, outcomes = Counter(), Counter()
    for line in run("perf", "script", "-i", recording, "-G", "-F", "brstack").splitlines():
        taken = re.findall(r"0x(\w+)/0x(\w+)/", line)
        ranges.update((start, end) for (end, _), (_, start) in pairwise(taken))
    for (start, end), count in ranges.items():
        for at in range(int(start, 16), int(end, 16) + 1, 4):
            if branches.get(at):
                outcomes[at, at == int(end, 16)] += count
    return outcomes


def compare(exact: Counter, recorded: Counter) -> str:
    """Over the hot branches, each weighed by its exact count. An unseen one is wholly wrong."""
    totals = Counter({at: exact[at, True] + exact[at, False] for at, _ in exact})
    errors, left = {}, HOT_SHARE * totals.total()
    for at, total in totals.most_common():
        if left <= 0:
            break
        left -= total
        seen = recorded[at, True] + recorded[at, False]
        errors[at] = abs(recorded[at, True] / seen - exact[at, True] / total) if seen else 1
    weight = sum(totals[at] for at in errors)
    mean = sum(totals[at] * error for at, error in errors.items()) / weight
    close = sum(totals[at] for at, error in errors.items() if error <= 0.05) / weight
    return f"{len(errors)} branches, mean error {mean:.3f}, {close:.1%} within 0.05"


def apply_profile(name: str, binary: Path, recording: Path) -> None:
    profile, remarks = WORK / f"{name}.arm64.prof", WORK / f"{name}.arm64.remarks"
    convert = 'perf2ranges "$2" | unwind -b "$1" | symbolize -b "$1" | emit -f text -o "$3"'
    shell(convert, binary, recording, profile)
    contexts = len(re.findall(r"(?m)^\[.* @ ", profile.read_text()))
    options = [f"-foptimization-record-file={remarks}", "-foptimization-record-passes=sample-prof"]
    optimized = workload(name, "probe", [*CROSS, *options], profile)
    outputs = {
        run("qemu-aarch64", path, *arguments(name, 2, WORKLOADS)) for path in (binary, optimized)
    }
    applied = len(re.findall(r"Name: +AppliedSamples", remarks.read_text()))
    if len(outputs) != 1 or not contexts or not applied:
        sys.exit(f"aarch64: {CLANG} does not apply {profile} as it should")
    figure(
        f"AArch64, {name}: contexts; probes whose counts clang applies", f"{contexts}; {applied}"
    )


def branches() -> None:
    for name, rounds in EXACT_ROUNDS.items():
        binary = workload(name, "probe", CROSS)
        code = branches_in(binary)
        exact = exact_outcomes(name, binary, rounds, code)
        exact -= exact_outcomes(name, binary, 0, code)  # The start is not recorded.
        for processor in PROCESSORS:
            results = record(name, binary, processor)
            log, what = (
                (results / "log").read_text(),
                f"AArch64, {name} on {processor.split(',')[0]}",
            )
            ended = re.findall(r"(\d+) of the bursts ended", log) or [0]
            bursts = re.findall(r"from (\d+) bursts", log)
            figure(
                f"{what}: bursts that end at an unsupported instruction",
                f"{ended[0]} of {bursts[0]}",
            )
            if processor == "neoverse-n1":
                recorded = recorded_outcomes(results / "perf.data", code)
                figure(f"{what}: probabilities of hot branches", compare(exact, recorded))
        apply_profile(name, binary, results / "perf.data")


def unpack_debian(root: Path) -> None:
    wanted = re.findall(r"(?s)build_packages=\((.*?)\)", (SOURCE / "bootstrap").read_text())[0]
    run(TOOLS / "arm64-packages", root, "--with-dependencies", *wanted.split(), *DEBIAN.split())
    # What the packages' scripts would have done.
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
    programs = root / "usr/bin"
    for name, pattern in {"cc": "gcc", "awk": "mawk", "automake": "", "aclocal": ""}.items():
        (programs / name).symlink_to(next(programs.glob(pattern or f"{name}-*")).name)


def report_tests(what: str, output: str) -> None:
    figure(f"AArch64: {what}", output.splitlines()[-1])


def debian() -> Path:
    """With our source in /src."""
    root = kept("arm64-debian", unpack_debian)
    shutil.rmtree(root / "src", ignore_errors=True)
    copy = 'mkdir "$2" && git -C "$1" ls-files -z | tar -c -C "$1" --null -T - | tar -x -C "$2"'
    shell(copy, SOURCE, root / "src")
    return root


def native() -> None:
    job = "cd /src && ./bootstrap build --enable-werror"
    guest(debian(), job, "-m", "4G", "-smp", os.cpu_count(), real_time=True)
    figure("AArch64: ./bootstrap build in arm64 Debian", "succeeds")


def tests() -> None:
    root = debian()
    (root / "src/build").mkdir()
    for program in "softlbr", "try-emulator", "try-stall-model":
        shutil.copy(recorder() / program, root / "src/build")
    job = "cd /src && tests/run build tests/softlbr-harm.bats tests/softlbr.bats"
    report_tests("tests in arm64 Debian", (guest(root, job, "-m", "4G") / "log").read_text())


def unpack_linux(tree: Path) -> None:
    needs = run("apt-cache", "depends", "linux-source")
    run(TOOLS / "arm64-packages", tree, re.findall(r"Depends: (linux-source\S+)", needs)[0])
    run("tar", "-x", "--strip-components=1", "-C", tree, "-f", next(tree.glob("usr/src/*.tar.xz")))


def pages() -> None:
    for size in 16, 64:
        kernel = kept(
            f"arm64-kernel-{size}",
            lambda path, size=size: run(
                TOOLS / "arm64-kernel", kept("linux-source", unpack_linux), size, path
            ),
        )
        if 1 << 2 * (kernel.read_bytes()[24] >> 1 & 3) != size:  # The flags in its header.
            sys.exit(f"aarch64: {kernel} has pages of another size")
        command = [TESTS / "run", BUILD, TESTS / "softlbr-aarch64.bats"]
        output = run(*command, env={**os.environ, "KERNEL": str(kernel)})
        report_tests(f"short tests with pages of {size} KiB", output)


def main() -> None:
    parts = {part.__name__: part for part in (branches, native, tests, pages)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=parts, action="append")
    for name in parser.parse_args().only or parts:
        try:
            parts[name]()
        except subprocess.CalledProcessError as error:
            sys.exit(f"{error.stdout}aarch64: {error}")


if __name__ == "__main__":
    main()
