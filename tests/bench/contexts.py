"""Profiles with contexts: how true they are, what they keep, and what they cost to make."""

import argparse
import functools
import re
import shlex
from pathlib import Path

import harness
import workloads
from harness import PROFGEN, TESTS, figure, kept, race, run, shell

SUBJECTS = ["recursion.c", "tail_calls.c", "callback.c", "exceptions.cc", "longjmp.c"]
RAW = ["--csspgo-preinliner=0", "--gen-cs-nested-profile=0", "--csprof-merge-cold-context=0"]


def build_subject(source: Path) -> Path:
    compiler = harness.CLANGXX if source.suffix == ".cc" else harness.CLANG
    flags = workloads.FLAGS["probe"]
    return kept(source.stem, lambda path: run(compiler, *flags, source, "-o", path))


def truth(_: argparse.Namespace) -> None:
    for subject in SUBJECTS:
        binary = build_subject(TESTS / "programs/contexts" / subject)
        trace = run("trace-stacks", binary)
        ours, peer = (
            run(TESTS / "tools/score-contexts", binary, *options, input=trace).split()
            for options in ([], ["--peer", PROFGEN])
        )
        what = f"{binary.name}: % of ranges with a full / shorter / false context / lost"
        figure(what, " / ".join(ours), " / ".join(peer))


def recorded(name: str, kind: str, samples: int) -> tuple[Path, Path, Path]:
    binary = workloads.workload(name, kind)
    return binary, *workloads.recording(name, binary, samples, stacks=True)


def flattened(path: str, stages: str, *arguments: Path) -> int:
    """Writes a text profile, and returns the sum of its counts."""
    shell(f"{stages} | flatten | emit -f text -o {path} 2>/dev/null", *arguments)
    return sum(map(int, re.findall(r"(?m)^ [\d.]+: (\d+)", Path(path).read_text())))


def nothing_lost(options: argparse.Namespace) -> None:
    for name in ("js", "json", "image"):
        binary, data, text = recorded(name, "probe", options.samples)
        peer = [f"--binary={binary}", f"--perfscript={text}", "-o", "contexts.peer.prof", *RAW]
        shell('"$@" 2>/dev/null', PROFGEN, *peer)
        stackless = 'perf2ranges --no-stacks "$2" | symbolize -b "$1"'
        unwound = 'perf2ranges "$2" | unwind -b "$1" | symbolize -b "$1"'
        whole = flattened("contexts.stackless.txt", stackless, binary, data)
        sums = {
            "ours": flattened("contexts.ours.txt", unwound, binary, data),
            "peer": flattened("contexts.peer.txt", "ingest contexts.peer.prof"),
        }
        shares = (f"{total / whole:.1%}" for total in sums.values())
        figure(f"{name}: counts kept, of those without stacks", *shares)
        score = [TESTS / "tools/accuracy", "score", "contexts.stackless.txt"]
        scores = (run(*score, f"contexts.{tool}.txt").strip() for tool in sums)
        figure(f"{name}: score against the profile without stacks", *scores)


def convert(what: str, binary: Path, data: Path, text: Path, runs: int) -> None:
    """Ours is the pipeline that the driver plans."""
    plan = run("profpipe", "--dry-run", "-b", binary, "-o", "contexts.ours.prof", data)
    ours = [shlex.split(stage) for stage in plan.split(" | ")]
    peer = [PROFGEN, f"--binary={binary}", f"--perfscript={text}", "-o", "contexts.peer.prof"]
    race(what, ours, [peer], runs)


def speed(options: argparse.Namespace) -> None:
    for name, kind in (("js", "probe"), ("json", "line")):
        what = f"{name} {kind}, {options.samples:,} samples with stacks"
        convert(what, *recorded(name, kind, options.samples), 3 * options.runs)


def write_script(binary: Path, data: Path, path: Path) -> None:
    """The same samples as text for llvm-profgen. perf 6.1 would print stacks as file offsets."""
    segments = run("readelf", "--wide", "--segments", binary)
    offset, address = (int(n, 16) for n in re.findall(r"LOAD +(\w+) (\w+) .* R E", segments)[0])
    build_id = run("symbolize", "--list", "-b", binary).split()[0]

    @functools.cache
    def absolute(binaries: str, place: str) -> str:
        position, _, at = place.rpartition(":")
        if place != "?" and binaries.split(",")[int(position or 0)] == build_id:
            return f"{int(at, 16) - offset + address:x}"
        return "7f0000000000"

    @functools.cache
    def entry(binaries: str, branch: str) -> str:
        return " 0x{}/0x{}/P/-/-/0 ".format(*(absolute(binaries, p) for p in branch.split(">")))

    with open(path, "w") as script:
        for line in shell('perf2ranges "$1" | aggregate', data).splitlines():
            if line.startswith("sample\t"):
                _, binaries, stack, branches, count = line.split("\t")
                frames = "".join(f"\t{absolute(binaries, p):>16}\n" for p in stack.split(","))
                entries = "".join(entry(binaries, branch) for branch in branches.split(","))
                script.write(f"{frames}{entries}\n\n" * int(count))


def convert_many(name: str, wanted: int, runs: int) -> None:
    binary = workloads.workload(name, "probe")

    def record(path: Path) -> None:
        program = workloads.lasting(name, binary, wanted / 25_000 + 10)
        run("softlbr", "-g", "--overhead", 50, "-n", wanted, "-o", path, "--", *program)
        write_script(binary, path, Path(f"{path}.txt"))

    data = kept(f"{binary.name}.{wanted}.softlbr.data", record)
    samples = shell('perf2ranges "$1" | aggregate | grep "^sample\\s" | cut -f5', data).split()
    total = sum(map(int, samples))
    what = f"{name} probe, {total:,} samples with stacks, {len(samples):,} distinct"
    convert(what, binary, data, Path(f"{data}.txt"), runs)


def many_samples(options: argparse.Namespace) -> None:
    """image's samples mostly repeat, and json's mostly differ."""
    convert_many("image", 800_000, options.runs)
    convert_many("json", 200_000, options.runs)


def main() -> None:
    parts = {"truth": truth, "kept": nothing_lost, "speed": speed, "many": many_samples}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--samples", type=int, default=4000)
    options = parser.parse_args()
    for name in options.only or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
