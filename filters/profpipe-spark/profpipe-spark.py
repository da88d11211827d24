#!/usr/bin/env python3
"""Turn a fleet's recordings into one profile on Apache Spark.

This job only spreads the work. The driver, profpipe, picks the stages of each step:

    each input    profpipe -f addresses, merged with its weight
    each key      sort | aggregate --sorted
    each build    profpipe --for NEW -f stream
    once          profpipe -b NEW -f FORMAT
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

NAME = "profpipe-spark"
VERSION = "@VERSION@"
# Weights are whole numbers up to this, so that no count is ever rounded.
FULL_WEIGHT = 1000
# The shuffle keys of complaints about inputs, and of finished profiles. The others count from 0.
BAD, MATCHED = -1, -2
# Executors that start together join within this time of each other.
SECONDS_TO_JOIN = 1
# A stage that these end was stopped from outside, which is no fault of its input.
STOPPED = {-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP, -signal.SIGINT}
# How the driver says that of one of its own stages.
STOPPED_STAGE = re.compile(f" was ended by signal ({'|'.join(str(-each) for each in STOPPED)}) ")
# How it says that an input has been symbolized, or is a compiler's file.
PROFILE_INPUT = "an input is a profile already"
INPUT_ENDINGS = (".data", ".stream", ".stream.zst", ".stream.gz")
ADDRESS_RECORDS = (b"range\t", b"branch\t", b"ip\t", b"sample\t")
# These are about one binary, and go with its addresses.
BINARY_RECORDS = (b"samples\t", b"weight\t")
SHARED_RECORDS = (b"context\t", b"binary\t", b"flag\t")

Command = list[str]


class RefusedError(Exception):
    """A filter refused its input, and said why."""


@dataclass
class Recording:
    path: str
    time: float
    weight: int = 1


@dataclass
class Build:
    path: str
    build_id: bytes


@dataclass
class Job:
    filters: str  # The path of any filter, with {} for its name.
    driver_command: Command  # With the options that every step takes.
    new_binary: str
    builds: list[Build]
    buckets: int = 1

    def command(self, name: str, *arguments: str) -> Command:
        return [name.join(self.filters.rsplit("{}", 1)), *arguments]

    def driver(self, *arguments: str) -> Command:
        return [*self.driver_command, *arguments]

    def binary_options(self) -> list[str]:
        return [f"--binary={build.path}" for build in self.builds]


def fail(message: str) -> NoReturn:
    sys.exit(f"{NAME}: {message}")


def pipe(commands: list[Command], chunks: Iterable[bytes] = ()) -> tuple[bytes, str]:
    """Runs a pipeline on the chunks, and returns its output and its messages."""
    with tempfile.TemporaryFile() as source, tempfile.TemporaryFile() as errors:
        source.writelines(chunks)
        source.seek(0)
        stages: list[subprocess.Popen[bytes]] = []
        environment = {**os.environ, "LC_ALL": "C"}
        for command in commands:
            feed = stages[-1].stdout if stages else source
            stages.append(
                subprocess.Popen(
                    command, stdin=feed, stdout=subprocess.PIPE, stderr=errors, env=environment
                )
            )
            if feed and feed is not source:
                feed.close()
        output = stages[-1].communicate()[0]
        statuses = [stage.wait() for stage in stages]
        errors.seek(0)
        messages = errors.read().decode(errors="replace")
    if STOPPED.intersection(statuses) or STOPPED_STAGE.search(messages):
        raise InterruptedError(f"a stage was stopped: {commands} ended with {statuses}")
    if any(statuses):
        # The stages after a failed one only say that they had no input.
        causes = [line for line in messages.splitlines() if ": stdin: no input" not in line]
        raise RefusedError("; ".join(causes) or f"the stages ended with {statuses}")
    return output, messages


def records(stream: bytes) -> Iterator[bytes]:
    return (line for line in stream.splitlines(keepends=True) if line[:1] not in b"%~")


def framed(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Makes a stream, which may be empty, of records."""
    yield b"%profpipe\t1\n"
    yield from chunks
    yield b"~end\n"


def read_input(job: Job, recording: Recording, *options: str) -> bytes:
    stages = [job.driver(*options, recording.path)]
    if recording.weight != 1:
        stages.append(job.command("aggregate", f"--weight={recording.weight}"))
    return pipe(stages)[0]


def read_addresses(job: Job, recording: Recording, profiles: list[bytes]) -> bytes:
    """An input that is a profile already has none. It is matched and added to `profiles`."""
    try:
        return read_input(job, recording, "--format=addresses", *job.binary_options())
    except RefusedError as error:
        if PROFILE_INPUT not in str(error):
            raise
    profiles.append(read_input(job, recording, "--format=stream", f"--for={job.new_binary}"))
    return b""


def map_recordings(job: Job, recordings: Iterable[Recording]) -> Iterator[tuple[int, bytes]]:
    """Merges a task's recordings first, so that the shuffle carries each key once a task."""
    complaints = []
    profiles: list[bytes] = []

    def streams() -> Iterator[bytes]:
        for recording in recordings:
            try:
                yield read_addresses(job, recording, profiles)
            except RefusedError as error:
                complaints.append(os.fsencode(f"{recording.path}: {error}"))

    buckets = defaultdict(list)
    for line in records(pipe([job.command("aggregate")], framed(streams()))[0]):
        key = line[: line.rindex(b"\t")]
        buckets[zlib.crc32(key) % job.buckets].append(line)
    yield from ((bucket, b"".join(lines)) for bucket, lines in buckets.items())
    yield from ((BAD, complaint) for complaint in complaints)
    yield from ((MATCHED, b"".join(records(profile))) for profile in profiles)


def belongs_to(build: Build, line: bytes) -> bool:
    if line.startswith(ADDRESS_RECORDS + BINARY_RECORDS):
        return build.build_id in line
    return line.startswith(SHARED_RECORDS)


def is_leftover(job: Job, line: bytes) -> bool:
    """Whether it goes straight to emit, which reports what was left out."""
    owned = any(belongs_to(build, line) for build in job.builds)
    return line.startswith((b"skipped\t", b"binary\t")) or (
        line.startswith(b"samples\t") and not owned
    )


def reduce_bucket(job: Job, bucket: int, chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Sums equal keys, and sends the lines on by the build's position; leftovers come last."""
    if bucket == BAD:
        yield from ((BAD, complaint) for complaint in chunks)
        return
    if bucket == MATCHED:
        yield from ((len(job.builds), profile) for profile in chunks)
        return
    merged = pipe([["sort"], job.command("aggregate", "--sorted")], framed(chunks))[0]
    lines = list(records(merged))
    for position, build in enumerate(job.builds):
        yield position, b"".join(line for line in lines if belongs_to(build, line))
    yield len(job.builds), b"".join(line for line in lines if is_leftover(job, line))


def profile_build(job: Job, position: int, chunks: Iterable[bytes]) -> tuple[bytes, str]:
    """One build's profile, for the newest build's code, and the filters' messages."""
    addresses = b"".join(chunks)
    if position == len(job.builds):
        return addresses, ""
    build = job.builds[position]
    if not any(line.startswith(ADDRESS_RECORDS) for line in records(addresses)):
        unused = f"{NAME}: {build.path}: no recording has samples in this build\n"
        return b"", unused if position else ""
    options = f"--for={job.new_binary}", f"--binary={build.path}", "--format=stream"
    profile, messages = pipe([job.driver(*options, "-")], framed([addresses]))
    return b"".join(records(profile)), messages


def try_build(job: Job, position: int, chunks: Iterable[bytes]) -> tuple[bytes, str] | RefusedError:
    """A refusal is returned rather than raised, as Spark would only try again."""
    try:
        return profile_build(job, position, chunks)
    except RefusedError as error:
        return error


def check_bad_share(complaints: list[bytes], total: int, most: float) -> None:
    for complaint in sorted(complaints):
        print(f"{NAME}: skipped {os.fsdecode(complaint)}", file=sys.stderr)
    if 100 * len(complaints) > most * total:
        fail(f"{len(complaints)} of {total} recordings are bad, over --max-bad, which is {most:g}%")


def count_cores(context: Any) -> int:
    """Spark knows the cores only of executors that have joined, and at its start none has."""
    context.parallelize([0], 1).count()
    cores = 0
    while cores < (now := int(context.defaultParallelism)):
        cores = now
        time.sleep(0 if re.fullmatch(r"local(\[.*])?", context.master) else SECONDS_TO_JOIN)
    return cores


def builds_in(job: Job, recording: Recording) -> list[Build]:
    """A bad recording has none. It is reported when it is read again."""
    options = f"--for={job.new_binary}", "--list-builds", *job.binary_options()
    try:
        lines = pipe([job.driver(*options, recording.path)])[0].splitlines()
    except RefusedError:
        return []
    pairs = (line.split(b"\t", 1) for line in lines)
    return [Build(os.path.abspath(os.fsdecode(path)), key) for key, path in pairs]


def find_builds(job: Job, spread: Any) -> None:
    """Adds the builds of the new binary that the recordings have sampled."""
    pairs = spread.flatMap(lambda one: [(b.build_id, b.path) for b in builds_in(job, one)])
    known = {build.build_id for build in job.builds}
    found = sorted(pairs.reduceByKey(min).collect())
    job.builds += [Build(path, key) for key, path in found if key not in known]


def run_on_spark(
    context: Any, job: Job, recordings: list[Recording], options: argparse.Namespace
) -> bytes:
    job.buckets = count_cores(context)
    # Several tasks a core even out the load, and limit what a lost executor costs.
    tasks = min(len(recordings), max(4 * job.buckets, len(recordings) // 64))
    spread = context.parallelize(recordings, tasks)
    if options.new_binary:
        find_builds(job, spread)
    routed = (
        spread.mapPartitions(lambda some: map_recordings(job, some))
        .groupByKey(job.buckets)
        .flatMap(lambda pair: reduce_bucket(job, *pair))
        .groupByKey(len(job.builds) + 2, lambda position: position - BAD)
    )
    complaints = routed.flatMap(lambda pair: pair[1] if pair[0] == BAD else []).collect()
    check_bad_share(complaints, len(recordings), options.max_bad)
    builds = routed.filter(lambda pair: pair[0] != BAD)
    profiles = []
    for result in builds.map(lambda pair: try_build(job, *pair)).collect():
        if isinstance(result, RefusedError):
            raise result
        profiles.append(result[0])
        sys.stderr.write(result[1])
    if len({b"flag\tprobes\n" in each for each in profiles if b"\nline\t" in each}) > 1:
        fail("only some builds have pseudo-probes; leave out the recordings of the others")
    return b"".join(profiles)


def write_profile(job: Job, profiles: bytes, options: argparse.Namespace) -> None:
    last = job.driver(f"--binary={job.new_binary}", f"--format={options.format}")
    last += ["--md5"] * options.md5 + ["--compress"] * options.compress
    last += [f"--gcc-version={options.gcc_version}"] if options.gcc_version else []
    output, messages = pipe([[*last, f"--output={options.output}", "-"]], framed([profiles]))
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()
    sys.stderr.write(messages)


def identify(job: Job, paths: list[str]) -> list[Build]:
    builds: dict[bytes, Build] = {}
    for path in [os.path.abspath(path) for path in paths]:
        build_id = pipe([job.command("symbolize", "--list", f"--binary={path}")])[0].split()[0]
        if build_id == b"-":
            fail(f"{path} has no build-id; link with -Wl,--build-id")
        builds.setdefault(build_id, Build(path, build_id))
    return list(builds.values())


def dated(path: str) -> Recording:
    """A missing file is reported with the other bad recordings."""
    path = os.path.abspath(path)
    return Recording(path, os.path.getmtime(path) if os.path.exists(path) else 0)


def inputs_at(path: str) -> list[Recording]:
    """A directory stands for its files, as for the driver, unless perf record --threads made it."""
    if not os.path.isdir(path) or os.path.exists(os.path.join(path, "data")):
        return [dated(path)]
    names = [n for n in sorted(os.listdir(path)) if n.endswith(INPUT_ENDINGS) and n[0] != "."]
    return [dated(os.path.join(path, name)) for name in names] or [dated(path)]


def read_list(name: str) -> Iterator[Recording]:
    text = Path(name).read_text(encoding="utf-8-sig", errors="surrogateescape")
    for number, line in enumerate(text.split("\n"), 1):
        path, _, time = (field.strip() for field in line.partition("\t"))
        if not path or path.startswith("#"):
            continue
        if time and not time.isdecimal():
            fail(f"{name}:{number}: expected seconds since 1970 after the tab, found {time!r}")
        yield Recording(os.path.abspath(path), int(time)) if time else dated(path)


def weigh(recordings: list[Recording], half_life_days: float) -> None:
    newest = max(recording.time for recording in recordings)
    for recording in recordings:
        half_lives = (newest - recording.time) / (half_life_days * 24 * 60 * 60)
        recording.weight = max(1, round(FULL_WEIGHT * 0.5**half_lives))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Turn a fleet's recordings into one profile on Apache Spark."
    )
    add = parser.add_argument
    add("recordings", nargs="*", metavar="INPUT")
    target = parser.add_mutually_exclusive_group(required=True).add_argument
    target("--for", dest="new_binary", help="the newest build; its older ones are sought")
    target("-b", "--binary", help="the newest build; older ones are only those given")
    add("--debug-path", action="append", default=[], metavar="PATH", help="seek builds there")
    add("--old", action="append", default=[], metavar="BINARY", help="an older build; repeats")
    add("--list", metavar="FILE", help="read lines of PATH, or of PATH, a tab and a Unix time")
    add("--half-life", type=float, metavar="DAYS", help="halve a recording's weight at this age")
    add("--max-bad", type=float, default=5, metavar="PERCENT", help="fail past this (default 5)")
    add("--no-stacks", action="store_true", help="make a profile without contexts")
    add("-f", "--format", default="extbinary", choices=["extbinary", "text", "gcc"])
    add("--gcc-version", type=int, metavar="N", help="the major version of GCC, as in emit")
    add("--md5", action="store_true", help="write names as MD5 hashes")
    add("--compress", action="store_true", help="compress the profile")
    add("--master", metavar="URL", help="Spark's master (default: as Spark is configured)")
    add("--filters", metavar="DIRECTORY", help="where the filters are (default: beside this job)")
    add("-o", "--output", required=True, metavar="FILE", help="replace FILE, only on success")
    add("--version", action="version", version=f"{NAME} (profpipe) {VERSION}")
    options = parser.parse_intermixed_args()
    if not options.recordings and not options.list:
        parser.error("give recordings, or --list")
    if options.half_life is not None and not options.half_life > 0:
        parser.error("--half-life takes a number above 0")
    if not 0 <= options.max_bad <= 100:
        parser.error("--max-bad takes a number from 0 to 100")
    # emit would refuse these only after the whole job.
    if options.gcc_version and options.format != "gcc":
        parser.error("--gcc-version needs -f gcc")
    if (options.md5 or options.compress) and options.format != "extbinary":
        parser.error("--md5 and --compress need -f extbinary")
    return options


def filter_pattern(directory: str | None) -> str:
    """The filters carry the prefix and suffix that this job was installed with."""
    own = Path(__file__).resolve()
    prefix, found, suffix = own.name.removesuffix(".py").rpartition(NAME)
    name = f"{prefix}{{}}{suffix}" if found else "{}"
    return os.path.join(os.path.abspath(directory or own.parent), name)


def driver_command(options: argparse.Namespace) -> Command:
    """The driver lies among the filters, or else beside this job."""
    among, beside = (
        "profpipe".join(filter_pattern(d).rsplit("{}", 1)) for d in (options.filters, None)
    )
    command = [among if os.path.exists(among) else beside, "--jobs=1"]
    command += [f"--filters={os.path.dirname(among)}"]
    command += [f"--debug-path={os.path.abspath(path)}" for path in options.debug_path]
    return command + ["--no-stacks"] * (options.no_stacks or options.format == "gcc")


def start_spark(master: str | None) -> Any:
    try:
        import pyspark
    except ImportError:
        fail("this Python has no pyspark; install it, such as from conda-forge")
    settings = pyspark.SparkConf().setAppName(NAME)
    return pyspark.SparkContext(conf=settings.setMaster(master) if master else settings)


def main() -> None:
    options = parse_options()
    recordings = [each for path in options.recordings for each in inputs_at(path)]
    recordings += read_list(options.list) if options.list else []
    if not recordings:
        fail(f"{options.list}: it lists no recordings")
    if not os.path.isdir(os.path.dirname(options.output) or "."):
        fail(f"{options.output}: cannot write: there is no such directory")
    if options.half_life:
        weigh(recordings, options.half_life)
    new_binary = os.path.abspath(options.new_binary or options.binary)
    job = Job(filter_pattern(options.filters), driver_command(options), new_binary, builds=[])
    job.builds = identify(job, [new_binary, *options.old])
    with start_spark(options.master) as context:
        profiles = run_on_spark(context, job, recordings, options)
    write_profile(job, profiles, options)


if __name__ == "__main__":
    try:
        main()
    except (RefusedError, OSError) as error:
        fail(str(error))
