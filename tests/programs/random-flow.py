"""Random functions whose block counts are known, and samples such as a timer would take of them.

random-flow.py make SEED BLOCKS REACH   writes flow.s, flow.samples, flow.counts and flow.means
random-flow.py judge STREAM             prints its overlap with the counts, that of the mean samples
                                        of each block, and whether its flow is consistent

Branches go at most REACH blocks away. Every instruction is 8 bytes long, and the code is to be
linked at 0x10000.
"""

import random
import sys
from collections import Counter
from pathlib import Path

START, SIZE, STEPS, SAMPLES = 0x10000, 8, 200_000, 50_000
PLAIN = "lea 0x1000(%rsp), %rax"
BRANCH = ".byte 0x3e, 0x3e; {{disp32}} jne .L{}"


def walk(chance: random.Random, targets: list[int]) -> list[int]:
    odds = [chance.choice([0, 0.05, 0.5, 0.8]) for _ in targets]
    counts, block = [0] * len(targets), 0
    for _ in range(STEPS):
        counts[block] += 1
        block = targets[block] if chance.random() < odds[block] else block + 1
        block %= len(targets)
    return counts


def make(seed: int, blocks: int, reach: int) -> None:
    chance = random.Random(seed)
    last = blocks - 1
    targets = [min(max(i + chance.randint(-reach // 2, reach), 1), last) for i in range(last)] + [0]
    lines = [".globl f", ".type f, @function", "f:"]
    counts: list[int] = []
    spans = []
    for block, count in enumerate(walk(chance, targets)):
        body = [PLAIN] * chance.randint(0, 8)
        body.append(BRANCH.format(targets[block]) if block < last else "ret")
        lines += [f".L{block}:", *body]
        spans.append(range(len(counts), len(counts) + len(body)))
        counts += [count] * len(body)
    Path("flow.s").write_text("\n".join([*lines, ".size f, . - f", ""]))
    Path("flow.counts").write_text(" ".join(map(str, counts)))

    # A third of the instructions never hold up retirement, and one in twenty stalls badly.
    luck = chance.choices([0, 1, 2, 50], [7, 8, 4, 1], k=len(counts))
    weights = [count * cost for count, cost in zip(counts, luck, strict=True)]
    samples = Counter(chance.choices(range(len(counts)), weights, k=SAMPLES))
    Path("flow.samples").write_text(
        "".join(f"ip [absolute] - {START + SIZE * i:#x} {n}\n" for i, n in samples.items())
    )
    means = (100 * sum(samples[i] for i in span) // len(span) for span in spans for _ in span)
    Path("flow.means").write_text(" ".join(map(str, means)))


def numbers(path: str) -> list[int]:
    return list(map(int, Path(path).read_text().split()))


def overlap(first: list[int], second: list[int]) -> int:
    a, b = sum(first), sum(second)
    return int(100 * sum(min(x / a, y / b) for x, y in zip(first, second, strict=True)))


def judge(stream: str) -> None:
    truth = numbers("flow.counts")
    counts, taken, arrived = ([0] * len(truth) for _ in range(3))
    for kind, *fields in (line.split("\t") for line in Path(stream).read_text().splitlines()):
        if kind not in ("range", "branch"):
            continue
        first, last = ((int(field, 16) - START) // SIZE for field in (fields[2], fields[-2]))
        count = int(fields[-1])
        if kind == "range":
            for i in range(first, last + 1):
                counts[i] += count
        else:
            arrived[last] += count
            if first >= 0:
                taken[first] += count
    assert min(counts) > 0, "an instruction has no count"
    print(overlap(counts, truth), overlap(numbers("flow.means"), truth), sep="\n")
    fallen = [0, *(count - left for count, left in zip(counts, taken, strict=True))]
    wrong = [i for i, n in enumerate(counts) if abs(fallen[i] + arrived[i] - n) > 4 + n / 1000]
    print(f"inconsistent at instructions {wrong[:9]}" if wrong else "consistent")


if sys.argv[1] == "make":
    make(*map(int, sys.argv[2:]))
else:
    judge(sys.argv[2])
