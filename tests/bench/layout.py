"""Lays out programs with each of layout's formats, and times them on an input that they were not
trained on. The peers are perf2bolt, BOLT's own orders, and instrumentation.

The optimizer is linked from LLVM's static libraries, so only BOLT and the linker can rearrange it.
js and CPython are compiled, with clusters and with compiler profiles too.
"""

import argparse
import bisect
import hashlib
import os
import re
from collections import Counter
from pathlib import Path

from harness import CLANG, PROFDATA, WORK, figure, interleave, kept, race, run, shell, speedup
from workloads import FLAGS, WORKLOADS, lasting

BOLT, PERF2BOLT = os.environ["BOLT"], os.environ["PERF2BOLT"]
BOLT_OPTIONS = ["-reorder-blocks=ext-tsp", "-reorder-functions=cdsort", "-split-functions"]
BOLT_OPTIONS += ["-split-all-cold", "-split-eh"]
LINK = ["-fuse-ld=lld", "-no-pie", "-Wl,--build-id", "-Wl,--emit-relocs"]
MAPPED = ["-ffunction-sections", "-fbasic-block-address-map"]
FINAL = [*FLAGS["probe"], "-fomit-frame-pointer", "-mllvm", "-sample-profile-remove-probe"]
SECONDS, OVERHEAD = 10, 10  # Of a recording by softlbr.
PAGE = 4096


def derived(name, inputs, make):
    """kept(), under a name that changes with the inputs and with the contents of their files."""
    identity = hashlib.sha256()
    for item in map(str, inputs):
        path = Path(item.rpartition("=")[2])
        identity.update(path.read_bytes() if path.is_file() else item.encode())
    return kept(f"{name}.{identity.hexdigest()[:10]}", make)


def build(name, *flags):
    script = ["build-python", WORK / "cpython"] if name == "python" else ["build", name]
    command, env = [WORKLOADS / script[0], script[1]], {**os.environ, "CC": CLANG}
    return derived(name, flags, lambda path: run(*command, path, *LINK, *flags, env=env))


def bitcode(source):
    options = ["-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", WORKLOADS / source]
    return kept(f"{source}.bc", lambda path: run(CLANG, *options, "-o", path))


def training(name, binary):
    if name == "optimizer":
        return [binary, bitcode("imagebench.c"), 8]
    return lasting(name, binary, SECONDS)


def timing(name, binary, times=1):
    if name == "optimizer":
        return [binary, bitcode("threadbench.c"), 5 * times]
    return [binary, WORKLOADS / {"js": "orders.js", "python": "orders.py"}[name], 15 * times]


def recording(name, binary, *options):
    recorder = ["softlbr", "-q", "--overhead", OVERHEAD, *options]
    return kept(
        f"{binary.name}.data",
        lambda path: run(*recorder, "-o", path, "--", *training(name, binary)),
    )


def layout(binary, data, form, *options, between="cat"):
    """The path of layout's output. `between` is a stage before it."""
    path = Path(f"{data}.{form}")
    stages = f'perf2ranges "$2" | {between} | layout -b "$1" -o "$3" "${{@:4}}"'
    shell(stages, binary, data, path, "-f", form, *options)
    return path


def perf2bolt(binary, data, *options):
    def convert(path):
        shell('"$@" >/dev/null 2>&1', PERF2BOLT, binary, "-p", data, *options, "-o", path)

    return derived("fdata", [binary, data], convert)


def bolted(binary, *profile):
    """BOLT's order of the functions is left beside the result, with the suffix .order."""

    def rewrite(path):
        options = [*profile, *BOLT_OPTIONS, f"-generate-function-order={path}.order"]
        shell('"${@:2}" -o "$1" >"$1.log" 2>&1', path, BOLT, binary, *options)

    return derived(f"{binary.name}.bolt", profile, rewrite)


def bolted_by_us(binary, data, **stage):
    return bolted(binary, "-p", layout(binary, data, "bolt", **stage), "--pa")


def share_found(ours, peer):
    """How much of the counts in one of BOLT's own profiles the other has too."""

    def counts(path):
        lines = (line.split() for line in path.read_text().splitlines())
        return Counter({tuple(fields[:6]): int(fields[7]) for fields in lines if len(fields) == 8})

    return (counts(ours) & counts(peer)).total() / counts(peer).total()


def functions(binary):
    lines = (line.split() for line in run("nm", "-n", "--defined-only", binary).splitlines())
    return [(int(address, 16), name) for address, kind, name in lines if kind in "tTwW"]


def pages_touched(recorded, profile, relinked):
    """How many pages a recording's ranges would touch in another link of the same code, and how
    many of those hold 99% of their counts."""
    before, after, pages = functions(recorded), {n: a for a, n in functions(relinked)}, Counter()
    for start, end, count in re.findall(r"^F (\w+) (\w+) (\d+)", profile.read_text(), re.MULTILINE):
        address, name = before[bisect.bisect(before, (int(start, 16), "\x7f")) - 1]
        first, last = ((int(place, 16) - address + after[name]) // PAGE for place in (start, end))
        pages.update(dict.fromkeys(range(first, last + 1), int(count)))
    left, hot = 0.99 * pages.total(), 0
    for _, count in pages.most_common():
        hot, left = hot + (left > 0), left - count
    return f"{len(pages)} ({hot} hot)"


def compare(name, binaries, pairs, runs):
    """Adds a row for each (way, its peer or None), with their speed-ups over "plain"."""
    commands = {way: timing(name, path) for way, path in binaries.items()}
    if len({run(*words) for words in commands.values()}) != 1:
        raise RuntimeError(f"the builds of {name} print different results")
    if not runs:
        return
    usages = interleave({way: [words] for way, words in commands.items()}, runs)
    for way, peer in pairs:
        ours, theirs = (speedup(usages["plain"], usages[w or way], "cpu") for w in (way, peer))
        against = [f"{theirs}, {peer}", speedup(usages[peer], usages[way], "cpu")] if peer else []
        figure(f"{name}: speed-up, {way}", ours, *against)


def conversion(runs):
    plain = build("optimizer")
    data = recording("optimizer", plain)
    found = perf2bolt(plain, layout(plain, data, "bolt"), "--pa")
    figure("optimizer: of perf2bolt's counts", f"{share_found(found, perf2bolt(plain, data)):.2%}")
    if runs:
        ours = [["perf2ranges", data], ["layout", "-b", plain, "-f", "bolt"]]
        race("optimizer to BOLT", ours, [[PERF2BOLT, plain, "-p", data, "-o", "/dev/null"]], 3)


def linker_orders(plain, data, by_bolt):
    """The optimizer in our order, and in BOLT's, which spells a static function NAME/N."""
    theirs = Path(f"{by_bolt}.symbols")
    theirs.write_text(re.sub(r"[/(].*", "", Path(f"{by_bolt}.order").read_text()))
    links = {
        way: build(
            "optimizer", "-Wl,--no-warn-symbol-ordering", f"-Wl,--symbol-ordering-file={order}"
        )
        for way, order in {
            "symbols": layout(plain, data, "symbols"),
            "BOLT's order": theirs,
        }.items()
    }
    recorder = ["softlbr", "-q", "--overhead", OVERHEAD, "-o"]
    timed = kept(
        f"{plain.name}.timed.data",
        lambda path: run(*recorder, path, "--", *timing("optimizer", plain, 40)),
    )
    pages = [
        pages_touched(plain, layout(plain, timed, "bolt"), b) for b in (*links.values(), plain)
    ]
    figure("optimizer: pages touched", pages[0], f"{pages[1]}, BOLT's order", f"plain: {pages[2]}")
    return links


def optimizer(runs):
    plain = build("optimizer")
    data = recording("optimizer", plain)
    perf = ["perf", "record", "-qN", "-e", "cpu-clock:u", "-o"]
    timer = kept(
        f"{plain.name}.timer.data", lambda path: run(*perf, path, *training("optimizer", plain))
    )
    binaries = {
        "plain": plain,
        "bolt": bolted_by_us(plain, data),
        "perf2bolt": bolted(plain, "-data", perf2bolt(plain, data)),
        "bolt, timer": bolted_by_us(plain, timer, between='ip2ranges -b "$1"'),
        "perf2bolt, timer": bolted(plain, "-data", perf2bolt(plain, timer, "--basic-events")),
    }
    binaries |= linker_orders(plain, data, binaries["perf2bolt"])
    pairs = [
        ("bolt", "perf2bolt"),
        ("bolt, timer", "perf2bolt, timer"),
        ("symbols", "BOLT's order"),
    ]
    compare("optimizer", binaries, pairs, runs)


def laid_out(name, label, *flags):
    """A build with those flags, and the same after BOLT and after clusters."""
    binary = build(name, *MAPPED, *flags)
    data = recording(name, binary)
    order, report = Path(f"{data}.order"), Path(f"{data}.report")
    clusters = layout(binary, data, "clusters", "--symbol-order", order, "--report", report)
    for what, before, after in map(str.split, report.read_text().splitlines()):
        figure(
            f"{name}: {label}: {what}", after, f"{before} before", f"{int(after) / int(before):.3f}"
        )
    placing = [f"-fbasic-block-sections=list={clusters}", f"-Wl,--symbol-ordering-file={order}"]
    return binary, bolted_by_us(binary, data), build(name, "-ffunction-sections", *flags, *placing)


def sample_profile(name):
    binary = build(name, *FLAGS["probe"])
    data = recording(name, binary, "-g")
    return kept(f"{data.name}.prof", lambda path: run("profpipe", "-b", binary, "-o", path, data))


def counters(name):
    def train(path):
        command = training(name, build(name, "-fprofile-generate"))
        run(*command, env={**os.environ, "LLVM_PROFILE_FILE": f"{path}.raw"})
        run(PROFDATA, "merge", f"{path}.raw", "-o", path)

    return kept(f"{name}.layout.profdata", train)


def compiled(name, runs):
    ways = ["plain", "bolt", "clusters", "profile", "profile and bolt", "profile and clusters"]
    builds = laid_out(name, "clusters")
    builds += laid_out(name, ways[-1], *FINAL, f"-fprofile-sample-use={sample_profile(name)}")
    binaries = dict(zip(ways, builds, strict=True))
    binaries["instrumented"] = build(name, f"-fprofile-use={counters(name)}")
    pairs = [("clusters", "bolt"), *((way, "instrumented") for way in ways[3:])]
    compare(name, binaries, pairs, runs)


PARTS = {
    "conversion": conversion,
    "optimizer": optimizer,
    "js": lambda runs: compiled("js", runs),
    "python": lambda runs: compiled("python", runs),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--runs", type=int, default=100, help="0 only builds")
    options = parser.parse_args()
    os.environ["PYTHONHASHSEED"] = "1"
    for part in options.only or PARTS:
        PARTS[part](options.runs)


if __name__ == "__main__":
    main()
