"""The whole conversion to extbinary, beside llvm-profgen.

The large inputs repeat 4,000 recorded samples. Neither tool caches whole samples, but a recording
of a million different ones would have more distinct branches and ranges.
"""

import argparse
import shutil
from pathlib import Path

import harness
import workloads
from harness import PROFGEN, TESTS, WORK, figure, kept, race

PYTHON = Path("/usr/bin/python3.11d")
RECORDED, MILLION = 4000, 1_000_000

Pipeline = list[list[object]]


def ours(binary: Path, recording: Path | str) -> Pipeline:
    return [
        ["perf2ranges", recording],
        ["symbolize", "-b", binary],
        ["emit", "-o", WORK / "convert.ours.prof"],
    ]


def peer(binary: Path, option: str, recording: Path) -> Pipeline:
    return [[PROFGEN, "--binary", binary, option, recording, "-o", WORK / "convert.peer.prof"]]


def repeated_data(data: Path, samples: int) -> Path:
    def repeat(path: Path) -> None:
        harness.run(TESTS / "tools/repeat-samples", samples // RECORDED, data, path)

    return kept(f"{data.name}.{samples}", repeat)


def repeated_text(text: Path, samples: int) -> Path:
    def repeat(path: Path) -> None:
        lines = text.read_bytes().splitlines(keepends=True)
        body = b"".join(line for line in lines if not line.startswith(b"PERF_RECORD"))
        with path.open("wb") as out:
            out.writelines(lines)
            for _ in range(samples // RECORDED - 1):
                out.write(body)

    return kept(f"{text.name}.{samples}", repeat)


def warmed(path: Path) -> Path:
    """So that whichever tool runs first does not pay for the disk."""
    with path.open("rb") as source, open("/dev/null", "wb") as sink:
        shutil.copyfileobj(source, sink)
    return path


def js() -> tuple[Path, Path, Path]:
    binary = workloads.workload("js")
    return binary, *workloads.recording("js", binary, RECORDED)


def from_data(runs: int) -> None:
    binary, data, _ = js()
    large = warmed(repeated_data(data, MILLION))
    what = "js, 1,000,000 samples, perf.data"
    race(what, ours(binary, large), peer(binary, "--perfdata", large), runs)


def from_text(runs: int) -> None:
    binary, _, text = js()
    large = warmed(repeated_text(text, MILLION))
    what = "js, 1,000,000 samples, text"
    race(what, ours(binary, large), peer(binary, "--perfscript", large), runs)


def large_binary(runs: int) -> None:
    if not PYTHON.exists():
        return figure("python3.11d", "skipped: this system lacks it")
    data, _ = workloads.recording("python", PYTHON, RECORDED)
    what = "python3.11d, 4,000 samples, perf.data"
    race(what, ours(warmed(PYTHON), data), peer(PYTHON, "--perfdata", data), runs)


def scaling(runs: int) -> None:
    binary, data, _ = js()
    sizes = {"few": 200_000, "many": 2 * MILLION}
    inputs = {name: warmed(repeated_data(data, samples)) for name, samples in sizes.items()}
    usages = harness.interleave({name: ours(binary, inputs[name]) for name in sizes}, runs)
    few, many = (harness.typical(usages[name]) for name in sizes)
    what = "js, from 200,000 to 2,000,000 samples"
    growth = harness.speedup(usages["many"], usages["few"])
    figure(f"{what}: wall time", f"{few.wall:.3f} to {many.wall:.3f} s", result=growth)
    memory = f"{few.peak_mb:.1f} to {many.peak_mb:.1f} MB"
    figure(f"{what}: memory", memory, result=f"{many.peak_mb / few.peak_mb:.2f}x")


def main() -> None:
    parts = {"data": from_data, "text": from_text, "python": large_binary, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--runs", type=int, default=5)
    chosen = parser.parse_args()
    for name in chosen.only or parts:
        parts[name](chosen.runs)


if __name__ == "__main__":
    main()
