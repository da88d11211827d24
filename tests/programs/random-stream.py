"""random-stream.py SEED: a stream with few keys, so that many collide, and awkward names."""

import hashlib
import random
import sys

random.seed(int(sys.argv[1]))
NAMES = ["main", "f", "f.1", "f:2", "a\\x20b", "\\x23x", "t\\tab", "\\x2d", "é", "x,y", "0x1"]
HASHED = "md5:" + hashlib.md5(b"main").digest()[7::-1].hex()


def name():
    return random.choice([*NAMES, HASHED])


def location():
    return random.choice(["0", "1", "1.2", "10", "2", "65535.4294967295"])


def context():
    frames = (f"{name()}:{location()}{random.choice(['', ':inline'])}" for _ in range(3))
    return " @ ".join(list(frames)[: random.randrange(4)]) or "-"


def count():
    return random.choice([0, 1, 7, 1000, 2**63])


def body():
    return context(), name(), random.choice([0, 0, 9])


def address():
    return f"{random.choice([1, 0x10, 0x1F, 0x100]):x}"


def binary():
    return random.choice(["aabbccdd", "/bin/a\\x20b"])


MAKERS = [
    lambda: ("line", *body(), location(), count()),
    lambda: ("target", *body(), location(), name(), count()),
    lambda: ("function", *body(), count()),
    lambda: ("attributes", *body(), random.randrange(8)),
    lambda: ("range", binary(), "-", address(), address(), count()),
    lambda: ("branch", binary(), "-", address(), binary(), address(), count()),
    lambda: ("sample", binary(), f"{address()},?", f"{address()}>{address()}", count()),
    lambda: ("counters", name(), 1, 2, f"{count()},{count()}"),
    lambda: ("bitmap", name(), 1, 1, random.randrange(256)),
    lambda: ("mark", name(), 1, 2, random.choice(["warm", "hot"])),
    lambda: ("symbol", name()),
]
for _ in range(600):
    print(*random.choice(MAKERS)(), sep="\t")
