"""overlap, supplement and merging against llvm-profdata: speed and memory on profiles of 100,000
functions, and agreement on real profiles of the workloads."""

import sys

from harness import BUILD, PROFDATA, TESTS, WORK, figure, kept, race, run, shell
from workloads import recording, trained, workload

FUNCTIONS = 100_000
RUNS = {"instr": 11, "samples": 3}
FORMATS = {"instr": ["--instr"], "samples": ["--sample", "--extbinary"]}


def large_profile(kind, seed):
    """A compiler's binary file, written by the peer."""

    def make(path):
        generator = [sys.executable, TESTS / "programs/random-profile.py", kind, 1, seed, FUNCTIONS]
        keep = ["--keep-vtable-symbols"] if kind == "instr" else []
        text = WORK / "random.text"
        text.write_text(run(*generator))
        run(PROFDATA, "merge", *FORMATS[kind], *keep, text, "-o", path)

    return kept(f"random.{kind}.{FUNCTIONS}.{seed}", make)


def speed(kind):
    base, test = large_profile(kind, 1), large_profile(kind, 2)
    title = f"{FUNCTIONS:,} {'instrumented' if kind == 'instr' else 'sampled'} functions"
    merged = WORK / "merged.profile"
    race(
        f"overlap, {title}",
        [[BUILD / "overlap", base, test]],
        [[PROFDATA, "overlap", FORMATS[kind][0], base, test]],
        runs=RUNS[kind],
    )
    race(
        f"ingest | aggregate | emit, 2 x {title}",
        [[BUILD / "ingest", base, test], [BUILD / "aggregate"], [BUILD / "emit", "-o", merged]],
        [[PROFDATA, "merge", *FORMATS[kind], base, test, "-o", merged]],
        runs=RUNS[kind],
    )


def supplement_speed():
    counted, sampled = large_profile("instr", 1), large_profile("samples", 2)
    merged = WORK / "merged.profile"
    race(
        f"supplement | emit, {FUNCTIONS:,} functions",
        [[BUILD / "supplement", counted, sampled], [BUILD / "emit", "-o", merged]],
        [[PROFDATA, "merge", f"--supplement-instr-with-sample={sampled}", counted, "-o", merged]],
    )


def sampled(name, samples):
    def make(path):
        binary = workload(name, "line")
        run(BUILD / "profpipe", "-b", binary, "-o", path, recording(name, binary, samples)[0])

    return kept(f"{name}.{samples}.prof", make)


def agreement(name):
    """Fails on any figure or function that differs."""
    check = [TESTS / "tools/check-overlap", PROFDATA]
    # With unique names as in the sampled build, or the peer would match no static C function.
    counted, samples = trained(name, "line", 1), sampled(name, 300)
    figures = int(run(*check, "instr", counted, trained(name, "line", 3)))
    figures += int(run(*check, "sample", samples, sampled(name, 100)))
    figure(f"overlap, {name}: figures equal to the peer's", figures, figures, "all")
    changed = shell(
        """supplement --instr-cold 5000 --report report.tsv "$2" "$3" 2>/dev/null | emit -o ours
           "$1" merge --instr-prof-cold-threshold=5000 --supplement-instr-with-sample="$3" "$2" -o peer
           cmp <(ingest ours | aggregate) <(ingest peer | aggregate)
           grep -vc ^skipped report.tsv""",
        PROFDATA,
        counted,
        samples,
    )
    figure(f"supplement, {name}: functions raised", int(changed), int(changed), "same profile")


if __name__ == "__main__":
    parts = sys.argv[1:] or [*FORMATS, "supplement", "js", "json", "image"]
    for part in parts:
        if part in FORMATS:
            speed(part)
        elif part == "supplement":
            supplement_speed()
        else:
            agreement(part)
