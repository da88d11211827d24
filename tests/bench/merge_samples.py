"""Merging sample profiles of 100,000 functions, beside llvm-profdata merge."""

import random
from collections.abc import Iterator
from pathlib import Path

import harness

FUNCTIONS = 100_000
INPUTS = 2


def name(number: int) -> str:
    return f"_ZN7project9module{number % 977:03}7Handler14function{number:06}ERKNS_7RequestEi"


def body(shape: random.Random, counts: random.Random, depth: int) -> Iterator[str]:
    indent = " " * depth
    for offset in range(shape.randint(2, 14) if depth == 1 else shape.randint(1, 5)):
        location = f"{offset}.{shape.randint(1, 3)}" if shape.random() < 0.2 else offset
        count = int(counts.paretovariate(0.7)) - 1
        callees = range(shape.choice((0, 0, 0, 0, 0, 0, 1, 2)))
        targets = "".join(f" {name(shape.randrange(FUNCTIONS))}:{count + 1}" for _ in callees)
        yield f"{indent}{location}: {count}{targets}\n"
    for site in range(shape.choice((0, 0, 1, 2)) if depth < 4 else 0):
        callee = name(shape.randrange(FUNCTIONS))
        yield f"{indent}{20 + site}: {callee}:{counts.randrange(1000)}\n"
        yield from body(shape, counts, depth + 1)


def text_profile(run: int) -> Path:
    """Every run samples the same program, with other counts."""

    def write(path: Path) -> None:
        shape, counts = random.Random(0), random.Random(run + 1)
        with path.open("w") as out:
            for number in range(FUNCTIONS):
                out.write(f"{name(number)}:{counts.randrange(10**6)}:{counts.randrange(100)}\n")
                out.writelines(body(shape, counts, 1))

    return harness.kept(f"merge.{run}.txt", write)


def extbinary(text: Path) -> Path:
    return harness.kept(
        f"{text.stem}.prof",
        lambda path: harness.run(
            harness.PROFDATA, "merge", "--sample", "--extbinary", text, "-o", path
        ),
    )


def compare(form: str, inputs: list[Path]) -> None:
    ours, theirs = harness.WORK / "merged.ours", harness.WORK / "merged.peer"
    harness.race(
        f"merge {len(inputs)} {form} profiles of {FUNCTIONS:,} functions",
        [["ingest", *inputs], ["aggregate"], ["emit", "-f", form, "-o", ours]],
        [[harness.PROFDATA, "merge", "--sample", f"--{form}", *inputs, "-o", theirs]],
        runs=3,
    )
    harness.shell('cmp <(ingest "$1" | aggregate) <(ingest "$2" | aggregate)', ours, theirs)


if __name__ == "__main__":
    texts = [text_profile(run) for run in range(INPUTS)]
    compare("text", texts)
    compare("extbinary", [extbinary(text) for text in texts])
