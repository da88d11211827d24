"""Stale profiles: how well match repairs them, what that is worth, and how long it takes.

Old releases of the libraries come from Debian or conda-forge. Where micromamba is missing, point
variables such as JSON_3_12_0 and FMT_10_2_1 at directories that have their headers in include/.
"""

import argparse
import os
import statistics
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import harness
import workloads
from harness import BUILD, TESTS, figure, kept, run, shell

# Enough rounds for about a tenth of a second.
ROUNDS = {"js": 20, "json": 800, "format": 60_000}
# Builds from two recordings of one binary differ by a good part of the gain.
WEEKLY_TAKES = (1, 2, 3)
# The workload, the conda-forge package, and two of its releases. None stands for Debian's.
LIBRARY_PAIRS = {
    "json3.7": ("json", "nlohmann_json", "3.7.3", "3.9.1"),
    "json3.9": ("json", "nlohmann_json", "3.9.1", None),
    "json": ("json", "nlohmann_json", None, "3.12.0"),
    "fmt9": ("format", "fmt", "9.1.0", "10.2.1"),
    "fmt": ("format", "fmt", "10.2.1", "11.0.2"),
    "fmt11": ("format", "fmt", "11.0.2", "12.1.0"),
}
THIN_LTO = ("-flto=thin",)
SALVAGE = ("-mllvm", "-salvage-stale-profile", "-mllvm", "-salvage-unused-profile")


@dataclass(frozen=True)
class Release:
    workload: str
    flags: tuple[str, ...] = ()
    duktape: Path | None = None

    def build(
        self, kind: str = "line", profile: Path | None = None, flags: tuple[str, ...] = ()
    ) -> Path:
        # Unique names would make every static function of an edited copy a renamed one.
        names = ["-fno-unique-internal-linkage-names"] if kind == "line" else []
        all_flags = ["-w", *names, *self.flags, *flags]
        return workloads.workload(self.workload, kind, all_flags, profile, self.duktape)

    def profile(self, binary: Path, take: int = 1) -> Path:
        """Records the binary, and returns its profile as a stream."""

        def record(path: Path) -> None:
            command = workloads.command(self.workload, binary, 25 * ROUNDS[self.workload])
            # Many short bursts agree better between runs than a few long ones.
            options = ["-q", "--overhead", 40, "-F", 5000, "-o", f"{path}.data"]
            run(BUILD / "softlbr", *options, "--", *command)
            shell('perf2ranges "$1.data" | symbolize -b "$2" -o "$1"', path, binary)

        return kept(f"{binary.name}.run{take}.stream", record)


def edited_duktape(seed: int, edits: float = 0.012, renames: float = 0.1) -> Release:
    def edit(path: Path) -> None:
        source = "/usr/share/duktape/duktape.c"
        shell('"$1" "$2" "$3" "$4" <"$5" >"$6"', tool, seed, edits, renames, source, path)

    tool = TESTS / "tools/edit-source"
    return Release("js", duktape=kept(f"duktape-{seed}-{edits}-{renames}.c", edit))


def library(workload: str, package: str, version: str | None) -> Release:
    def fetch(path: Path) -> None:
        options = ["-qy", "--no-deps", "-p", path, "-c", "conda-forge"]
        run("micromamba", "create", *options, f"{package}={version}")

    if not version:
        return Release(workload)
    variable = f"{package.removeprefix('nlohmann_')}_{version}".upper().replace(".", "_")
    prefix = os.environ.get(variable) or kept(variable.lower(), fetch)
    return Release(workload, (f"-I{prefix}/include",))


def first_duktape() -> Release:
    """Has some calls and branches of its own, which later releases lack."""
    return edited_duktape(0, edits=0.004, renames=0)


def releases(name: str) -> tuple[Release, Release]:
    if name in LIBRARY_PAIRS:
        workload, package, old, new = LIBRARY_PAIRS[name]
        return library(workload, package, old), library(workload, package, new)
    return first_duktape(), edited_duktape(int(name.removeprefix("js")))


def matched(stream: Path, new: Path, old: Path | None = None) -> Path:
    path = Path(f"{stream}.for.{new.name}{'.with-old' if old else ''}")
    run(BUILD / "match", "-b", new, *(["--old", old] if old else []), "-o", path, stream)
    return path


def emitted(stream: Path) -> Path:
    shell('emit -o "$1.prof" "$1" 2>/dev/null', stream)
    return Path(f"{stream}.prof")


def flat_text(stream: Path) -> Path:
    shell('flatten "$1" | emit -f text -o "$1.flat" 2>/dev/null', stream)
    return Path(f"{stream}.flat")


def flat_shares(stream: Path, kind: str) -> dict[tuple[str, ...], float]:
    """Of the line or target records, by function, location and any callee."""
    counts: Counter[tuple[str, ...]] = Counter()
    for line in run(BUILD / "flatten", stream).splitlines():
        found, *fields = line.split("\t")
        if found == kind:
            _, function, _, *place, count = fields
            counts[function, *place] += int(count)
    total = counts.total()
    return {key: count / total for key, count in counts.items()}


def behavior_cap(stream: Path, fresh: Path) -> float:
    """The score if every function that changed got its true counts, and the rest kept their own.

    A function has not changed if both profiles have nearly all of its counts at the same locations.
    What the cap lacks to 1 is thus the different work of the same code, and chance.
    """
    ours, true = flat_shares(stream, "line"), flat_shares(fresh, "line")
    whole: Counter[str] = Counter()
    apart: Counter[str] = Counter()
    for one, other in (ours, true), (true, ours):
        for key, share in one.items():
            whole[key[0]] += share
            apart[key[0]] += 0 if other.get(key) else share
    same = {function for function, share in whole.items() if apart[function] <= 0.02 * share}

    def score(scale: float) -> float:
        best = {key: scale * share for key, share in ours.items() if key[0] in same}
        best |= {key: share for key, share in true.items() if key[0] not in same}
        total = sum(best.values())
        return sum(min(share / total, true.get(key, 0)) for key, share in best.items())

    return max(score(1.05**step) for step in range(-20, 21))


def scores(stream: Path, fresh: Path) -> str:
    accuracy = TESTS / "tools/accuracy"
    pair = flat_text(stream), flat_text(fresh)
    score, missed = (float(run(accuracy, measure, *pair)) for measure in ("score", "missed"))
    ours, true = flat_shares(stream, "target"), flat_shares(fresh, "target")
    targets = sum(min(share, true.get(key, 0)) for key, share in ours.items())
    return f"score {score:.3f}, missed {missed:.1%}, targets {targets:.3f}"


def measure_accuracy(name: str, kind: str) -> None:
    old, new = releases(name)
    before, after = old.build(kind), new.build(kind)
    stale, fresh = old.profile(before), new.profile(after)
    figure(f"{name}, {kind}: stale", scores(stale, fresh))
    figure(f"{name}, {kind}: matched", scores(matched(stale, after), fresh))
    closest = matched(stale, after, before)
    figure(f"{name}, {kind}: matched with --old", scores(closest, fresh))
    figure(f"{name}, {kind}: cap from changed behavior", f"{behavior_cap(closest, fresh):.3f}")
    figure(f"{name}, {kind}: second fresh run", scores(new.profile(after, take=2), fresh))


def timings(workload: str, builds: dict[str, Path], runs: int) -> dict[str, list[harness.Usage]]:
    pipelines = {
        name: [workloads.command(workload, binary, ROUNDS[workload])]
        for name, binary in builds.items()
    }
    return harness.interleave(pipelines, runs)


def kept_gain(ratio: harness.Ratio, reference: harness.Ratio) -> str:
    return f"{(ratio.value - 1) / (reference.value - 1):.0%} of the gain"


def measure_speed(name: str, runs: int) -> None:
    old, new = releases(name)
    before, after = old.build(), new.build()
    stale = old.profile(before)
    builds = {
        "plain": after,
        "fresh": new.build(profile=emitted(new.profile(after))),
        "stale": new.build(profile=emitted(stale)),
        "clang's salvage": new.build(profile=emitted(stale), flags=SALVAGE),
        "matched": new.build(profile=emitted(matched(stale, after))),
        "matched with --old": new.build(profile=emitted(matched(stale, after, before))),
    }
    if runs:
        usages = timings(new.workload, builds, runs)
        ratios = {way: harness.speedup(usages["plain"], usages[way], "cpu") for way in builds}
        for way in list(builds)[1:]:
            share = kept_gain(ratios[way], ratios["fresh"])
            figure(f"{name}: speed-up, {way}", ratios[way], result=share)


def weekly_loop(weeks: list[Release], take: int) -> tuple[Path, Path]:
    """The first and third generations. Each is built from a recording of the one before."""
    first, second, third = weeks
    profile = first.profile(first.build(flags=THIN_LTO), take)
    start = first.build(profile=emitted(profile), flags=THIN_LTO)

    # The second week's preliminary build is plain, and the third's uses the stale profile.
    profile = matched(first.profile(start), second.build(flags=THIN_LTO), start)
    production = second.build(profile=emitted(profile), flags=THIN_LTO)
    stale = second.profile(production)
    profile = matched(stale, third.build(profile=emitted(stale), flags=THIN_LTO), production)
    return start, third.build(profile=emitted(profile), flags=THIN_LTO)


def measure_weekly_loop(name: str, runs: int) -> None:
    first, second = releases(name)
    third = edited_duktape(2) if first.workload == "js" else second
    builds = {"first": first.build(flags=THIN_LTO), "third": third.build(flags=THIN_LTO)}
    for take in WEEKLY_TAKES:
        loop = weekly_loop([first, second, third], take)
        builds[f"first {take}"], builds[f"third {take}"] = loop
    if not runs:
        return
    # A ratio of two gains needs many runs, and all in one timing: a gain drifts with the load.
    usages = timings(first.workload, builds, 3 * runs)

    def gain(generation: str, takes: tuple[int, ...]) -> harness.Ratio:
        rounds = zip(*(usages[f"{generation} {take}"] for take in takes), strict=True)
        means = [harness.typical(turn, statistics.geometric_mean) for turn in rounds]
        return harness.speedup(usages[generation], means, "cpu")

    for takes in [*((take,) for take in WEEKLY_TAKES), WEEKLY_TAKES]:
        start, end = gain("first", takes), gain("third", takes)
        loops = ", ".join(map(str, takes))
        figure(f"{name}: weekly loop {loops}, first generation", start)
        figure(f"{name}: weekly loop {loops}, third generation", end, result=kept_gain(end, start))


def measure_time() -> None:
    python = Path("/usr/bin/python3.11d")
    if not python.exists():
        return figure("python3.11d", "skipped: this system lacks it")
    data, _ = workloads.recording("python", python)
    ranges, fresh, renamed = (Path(f"{data}.{name}") for name in ("ranges", "fresh", "renamed"))
    run(BUILD / "perf2ranges", "-o", ranges, data)
    run(BUILD / "symbolize", "-b", python, "-o", fresh, ranges)
    # Functions that cannot be found by name make match read the whole binary.
    renamed.write_text(fresh.read_text().replace("dict", "mapping").replace("long", "integer"))
    symbolize = [[BUILD / "symbolize", "-b", python, ranges]]
    for profile, what in (fresh, "fresh"), (renamed, "with renamed functions"):
        match = [[BUILD / "match", "-b", python, profile]]
        harness.race(f"python3.11d, {what}: match against symbolize", match, symbolize, runs=9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["accuracy", "speed", "weekly", "time"])
    parser.add_argument("--pair", action="append", help="one of LIBRARY_PAIRS, or js with a seed")
    parser.add_argument("--kind", choices=["line", "probe"], help="for accuracy")
    parser.add_argument("--runs", type=int, default=100, help="of each build; 0 only builds them")
    options = parser.parse_args()
    if options.only in (None, "accuracy"):
        for name in options.pair or ["js1", "js2", "js3", *LIBRARY_PAIRS]:
            for kind in [options.kind] if options.kind else ["line", "probe"]:
                measure_accuracy(name, kind)
    for part, measure in ("speed", measure_speed), ("weekly", measure_weekly_loop):
        if options.only in (None, part):
            for name in options.pair or ["js1", "json"]:
                measure(name, options.runs)
    if options.only in (None, "time"):
        measure_time()


if __name__ == "__main__":
    main()
