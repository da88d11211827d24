"""age-profile.py SEED: turns a flat line profile, as a stream, into one of an imaginary older
release. Lines come and go inside functions, functions move, and a tenth have other names."""

import random
import sys

LINE_ZERO = 10_000  # Offsets from here on stand for code of no line.


def old_name(name: str) -> str:
    chance = random.Random(f"{sys.argv[1]} name {name}")
    return f"former_{chance.getrandbits(32):x}" if chance.random() < 0.1 else name


def old_location(function: str, location: str) -> str:
    chance = random.Random(f"{sys.argv[1]} lines {function}")
    text, dot, discriminator = location.partition(".")
    offset = int(text)
    if offset >= LINE_ZERO:
        return f"{offset - chance.randrange(50)}{dot}{discriminator}"
    shift = sum(chance.randint(1, 3) for _ in range(offset) if chance.random() < 0.05)
    return f"{offset + shift}{dot}{discriminator}"


for line in sys.stdin:
    fields = line.rstrip("\n").split("\t")
    if fields[0] in ("line", "target"):
        fields[4] = old_location(fields[2], fields[4])
    if fields[0] == "target":
        fields[5] = old_name(fields[5])
    if fields[0] in ("function", "head", "line", "target"):
        fields[2] = old_name(fields[2])
    if fields[0] != "source":
        print(*fields, sep="\t")
