"""random-samples.py SEED lines|probes|contexts|probe-contexts: a sample profile in LLVM's text."""

import random
import sys
from collections.abc import Iterator

NAMES = [f"f{n}" for n in range(12)] + ["_ZN1a1bEv", "s.__uniq.12", "op<a, b>", "caf\u00e9"]


class Generator:
    def __init__(self, seed: int, kind: str) -> None:
        self.random = random.Random(f"{seed} {kind}")
        self.probes = kind.startswith("probe")
        self.contexts = kind.endswith("contexts")

    def count(self) -> int:
        return self.random.randrange(10 ** self.random.choice((0, 1, 2, 4, 12)))

    def location(self) -> str:
        offset = self.random.choice((*range(1, 12), 65535))
        return self.random.choice((f"{offset}", f"{offset}", f"{offset}.2", f"{offset}.4294967295"))

    def body(self, name: str, depth: int) -> Iterator[str]:
        indent = " " * depth
        for _ in range(self.random.randrange(1, 6)):
            callees = self.random.sample(NAMES, self.random.choice((0, 0, 1, 3)))
            targets = "".join(f" {callee}:{self.count()}" for callee in callees)
            yield f"{indent}{self.location()}: {self.count()}{targets}"
        for _ in range(0 if self.contexts or depth > 3 else self.random.randrange(3)):
            callee = self.random.choice(NAMES)
            yield f"{indent}{self.location()}: {callee}:{self.count()}"
            yield from self.body(callee, depth + 1)
        if self.probes:
            yield f"{indent}!CFGChecksum: {2**60 + NAMES.index(name)}"
        if (self.probes or self.contexts) and NAMES.index(name) % 3 == 0:
            yield f"{indent}!Attributes: {2 + NAMES.index(name) % 2}"

    def function(self, name: str) -> Iterator[str]:
        callers = self.random.choices(NAMES[:3], k=self.random.randrange(4))
        frames = "".join(f"{caller}:{self.random.randrange(3)} @ " for caller in callers)
        yield f"{f'[{frames}{name}]' if self.contexts else name}:{self.count()}:{self.count()}"
        yield from self.body(name, 1)


generator = Generator(int(sys.argv[1]), sys.argv[2])
for function in NAMES * (3 if generator.contexts else 1):
    print("\n".join(generator.function(function)))
