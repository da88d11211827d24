"""random-profile.py KIND PROGRAM RUN [FUNCTIONS]: a profile in LLVM's text form.

KIND is instr, samples, probes or contexts. PROGRAM and RUN are seeds: the first decides the
functions and their shapes, and the second their counts and which few are missing or were edited.
"""

import random
import sys
from dataclasses import dataclass

WORDS = ["Parser", "Buffer", "Node", "Table", "visit", "insert", "lookup", "emit", "detail", "impl"]


@dataclass
class Function:
    symbol: str
    instrumented_name: str
    size: int
    heat: float
    sites: list[int]
    seed: int


def make_function(program, number):
    parts = [*program.choices(WORDS, k=program.randint(1, 6)), f"f{number}"]
    symbol = "_ZN" + "".join(f"{len(part)}{part}" for part in parts) + "ERKSsPvm"
    file = f"lib/file{number % 97}.{program.choice(['c', 'cc', 'cpp'])};"
    return Function(
        symbol=symbol,
        instrumented_name=file + symbol if program.random() < 0.25 else symbol,
        size=1 + int(program.expovariate(1 / 11)),
        heat=program.random(),
        sites=[program.choice([1, 2, 9]) if program.random() < p else 0 for p in (0.1, 0.05, 0.02)],
        seed=program.getrandbits(60),
    )


def scale_of(run, function):
    """Mostly cold, and mostly alike between runs."""
    heat = function.heat if run.random() < 0.7 else run.random()
    return int(10 ** (8 * heat**3))


def site_lines(run, kind, function, functions, scale):
    numbers = run.sample(range(4), run.randrange(4))
    counts = run.sample(range(1, scale + 4), len(numbers))
    yield len(numbers)
    for number, count in zip(numbers, counts, strict=True):
        callee = functions[(function.seed + number) % len(functions)]
        yield f"{(callee.instrumented_name, number * 8, f'_ZTV1{chr(65 + number)}')[kind]}:{count}"


def instrumented_lines(run, function, functions):
    edit, scale, zeros = run.random(), scale_of(run, function), run.choice([0, 0.3, 0.8, 1])
    size = function.size + (edit < 0.03)
    counters = [0 if run.random() < zeros else run.randint(1, scale) for _ in range(size)]
    yield from (function.instrumented_name, function.seed ^ (edit > 0.97), size, *counters)
    if function.seed % 20 == 0:
        yield from ("$2", hex(run.randrange(256)), hex(run.randrange(256)))
    kinds = [
        (kind, sites + (0.03 < edit < 0.1)) for kind, sites in enumerate(function.sites) if sites
    ]
    if kinds:
        yield len(kinds)
    for kind, sites in kinds:
        yield from (kind, sites)
        for _ in range(sites):
            yield from site_lines(run, kind, function, functions, scale) if any(counters) else [0]
    yield ""


def sampled_body(run, function, functions, scale, depth, kind):
    """Its total and its lines."""
    total, lines, indent = 0, [], " " * depth
    for offset in range(1, 1 + (function.size if depth == 1 else min(function.size, 4))):
        if offset > 1 and run.random() < 0.1:
            continue
        role = (function.seed >> offset % 50) % 16
        callee = functions[(function.seed + offset) % len(functions)]
        location = f"{offset}.2" if role == 3 else offset
        if role == 0 and depth < 4 and kind != "contexts":
            count, inner = sampled_body(run, callee, functions, scale, depth + 1, kind)
            name = callee.symbol if offset % 4 else f"small_{offset}"
            lines += [f"{indent}{location}: {name}:{count}", *inner]
        else:
            count = run.randint(0, scale)
            call = f" {callee.symbol}:{run.randint(1, scale)}" if role < 3 else ""
            lines.append(f"{indent}{location}: {count}{call}")
        total += count
    if kind == "probes":
        lines.append(f"{indent}!CFGChecksum: {function.seed}")
    return total, lines


def sampled_lines(run, function, functions, kind):
    names = [function.symbol]
    if kind == "contexts":
        names = [
            f"[{callers}{function.symbol}]" for callers in ("", "main:1 @ ", "main:2 @ f:1.3 @ ")
        ]
        names = run.sample(names, run.randint(1, 3))
    for name in names:
        scale = scale_of(run, function)
        total, lines = sampled_body(run, function, functions, scale, 1, kind)
        yield from (f"{name}:{total}:{run.randint(0, scale)}", *lines)


def main(kind, program_seed, run_seed, count="150"):
    program, run = random.Random(program_seed), random.Random(f"{kind} {program_seed} {run_seed}")
    functions = [make_function(program, number) for number in range(int(count))]
    if kind == "instr":
        print(":ir")
    for function in functions:
        if run.random() < 0.05:
            continue
        if kind == "instr":
            lines = instrumented_lines(run, function, functions)
        else:
            lines = sampled_lines(run, function, functions, kind)
        print("\n".join(map(str, lines)))


main(*sys.argv[1:])
