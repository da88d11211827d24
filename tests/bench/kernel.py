"""kernel.py [--runs N] [ROOT]: converts samples in 2,000 functions of Debian's vmlinux, and xfs.ko.

ROOT holds an unpacked linux-image-*-dbg package. Without it, the package is downloaded.
The samples are seeded walks through the machine code, at a randomized base, so that no privileges
or branch hardware are needed.
"""

import argparse
import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import harness

FUNCTIONS = 2000
WALKS = 10
BRANCHES = 32
KERNEL_START = 0xFFFFFFFF9B000000
MODULE_START = 0xFFFFFFFFC0400000
ELSEWHERE = 0xFFFFFFFFD0000000
OBJDUMP = harness.PROFGEN.replace("profgen", "objdump")


@dataclass
class Instruction:
    mnemonic: str
    target: int | None
    symbol: str  # Of the target.
    following: int | None = None


Code = dict[int, Instruction]


def download(root: Path) -> None:
    root.mkdir(exist_ok=True)
    needs = harness.run("apt-cache", "depends", "linux-image-cloud-amd64-dbg")
    harness.run("apt-get", "download", re.findall(r"Depends: (\S+)", needs)[0], cwd=root)
    for package in root.glob("*.deb"):
        harness.run("dpkg-deb", "--extract", package, root)
        package.unlink()


def choose_functions(binary: Path, count: int) -> list[str]:
    """From all over .text, which is the worst case for reading debug information on demand."""
    table = harness.run(OBJDUMP, "--syms", binary)
    seen: dict[str, int] = {}
    for size, name in re.findall(r" F \.text\t(\w+) (\w+)$", table, re.MULTILINE):
        seen[name] = 0 if name in seen else int(size, 16)
    return random.Random(1).sample(sorted(name for name in seen if seen[name] >= 64), count)


def disassemble(binary: Path, names: list[str]) -> Iterator[Code]:
    options = ["--no-show-raw-insn", "--reloc", f"--disassemble-symbols={','.join(names)}"]
    listing = harness.run(OBJDUMP, *options, binary)
    for body in re.split(r"^\w+ <\w+>:$", listing, flags=re.MULTILINE)[1:]:
        code: Code = {}
        last = Instruction("", None, "")
        for address, word, rest in re.findall(r"^\s*(\w+):\s+(\S+)(.*)", body, re.MULTILINE):
            if word.startswith("R_"):
                last.target, last.symbol = None, rest.strip()
                continue
            last.following = int(address, 16)
            direct = re.match(r"\s+0x(\w+) <(\w+)", rest)
            target, symbol = (int(direct[1], 16), direct[2]) if direct else (None, "")
            last = code[int(address, 16)] = Instruction(word, target, symbol)
        yield code


def walk(code: Code, shift: int, chance: random.Random) -> Iterator[tuple[int, int]]:
    """The taken branches of one call. Its callers and callees lie elsewhere."""
    at = min(code)
    yield ELSEWHERE, at + shift
    while True:
        now = code[at]
        conditional = now.mnemonic.startswith("j") and not now.mnemonic.startswith("jmp")
        taken = chance.random() < 0.5 if conditional else now.mnemonic.startswith(("jmp", "ret"))
        after = now.target if taken else now.following
        if after is None or after not in code or now.mnemonic in ("ud2", "int3"):
            if taken:
                yield at + shift, ELSEWHERE
            return
        if taken:
            yield at + shift, after + shift
        elif now.mnemonic.startswith("call") and not now.symbol.startswith("__fentry__"):
            yield at + shift, ELSEWHERE
            yield ELSEWHERE, after + shift
        at = after


def write_samples(path: Path, binary: Path, count: int, mapping: str, shift: int) -> None:
    chance = random.Random(1)
    with path.open("w") as out:
        print(f"PERF_RECORD_MMAP -1/0: {mapping}", file=out)
        for code in disassemble(binary, choose_functions(binary, count)):
            for _ in range(WALKS):
                branches = list(itertools.islice(walk(code, shift, chance), BRANCHES))[::-1]
                records = (f"{source:#x}/{target:#x}/P/-/-/0" for source, target in branches)
                print(f" {branches[0][1]:x}", *records, file=out)


def kernel_samples(vmlinux: Path) -> Path:
    def make(path: Path) -> None:
        text = int(re.findall(r" \.text +\w+ (\w+)", harness.run(OBJDUMP, "-h", vmlinux))[0], 16)
        mapping = f"[{KERNEL_START:#x}(0x1000000) @ {KERNEL_START:#x}]: x [kernel.kallsyms]_text"
        write_samples(path, vmlinux, FUNCTIONS, mapping, KERNEL_START - text)

    return harness.kept(f"{vmlinux.name}.txt", make)


def module_samples(module: Path, release: str) -> Path:
    mapping = f"[{MODULE_START:#x}(0x200000) @ 0]: x [{module.stem}]"
    return harness.kept(
        f"{module.name}-{release}.txt",
        lambda path: write_samples(path, module, FUNCTIONS // 4, mapping, MODULE_START),
    )


def conversion(binary: Path, samples: Path, profile: str) -> list[list[object]]:
    return [["perf2ranges", samples], ["symbolize", "-b", binary], ["emit", "-o", profile]]


def functions_in(profile: str) -> set[str]:
    text = harness.run(harness.PROFDATA, "merge", "--sample", "--text", profile, "-o", "-")
    return set(re.findall(r"^(\w+)[^:\n]*:[1-9]", text, re.MULTILINE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="at least 2")
    parser.add_argument("root", type=Path, nargs="?")
    options = parser.parse_args()
    debug = (options.root or harness.kept("linux-dbg", download)) / "usr/lib/debug"
    vmlinux = max(debug.glob("boot/vmlinux-*"))
    release = vmlinux.name.removeprefix("vmlinux-")

    samples = kernel_samples(vmlinux)
    peer = [harness.PROFGEN, "--kernel", f"--binary={vmlinux}", f"--perfscript={samples}"]
    ours = conversion(vmlinux, samples, "vmlinux.prof")
    harness.race("vmlinux", ours, [[*peer, "--output=vmlinux.peer.prof"]], options.runs)
    found, expected = functions_in("vmlinux.prof"), functions_in("vmlinux.peer.prof")
    harness.figure("vmlinux: functions", len(found), len(expected), f"{len(found & expected)} same")

    module = debug / "lib/modules" / release / "kernel/fs/xfs/xfs.ko"
    usage = harness.measure(conversion(module, module_samples(module, release), "xfs.prof"))
    harness.figure("xfs.ko: cpu time", f"{usage.cpu:.3f} s")
    harness.figure("xfs.ko: memory", f"{usage.peak_mb:.0f} MB")
    harness.figure(f"xfs.ko: functions, of {FUNCTIONS // 4}", len(functions_in("xfs.prof")))


if __name__ == "__main__":
    main()
