"""For making samples: the code of a binary according to llvm-objdump, and its run in qemu."""

import os
import re
import subprocess
from dataclasses import dataclass

KINDS = {
    "call": r"callq?|bl|blr",
    "return": r"retq?|reta[ab]",
    "jump": r"jmpq?|b|br",
    "conditional": r"j\w+|b\.\w+|[ct]bn?z",
    "stop": r"ud2|int3|hlt|brk|udf|syscall|svc",
}


@dataclass
class Instruction:
    kind: str  # One of KINDS, or "plain".
    target: int | None  # Of a direct branch.
    symbol: str
    position: int  # Among the symbol's instructions.
    previous: int
    next: int = 0


Code = dict[int, Instruction]


def llvm(tool: str, *arguments: str) -> list[str]:
    command = [f"llvm-{tool}-{os.environ['LLVM_VERSION']}", *arguments]
    return subprocess.check_output(command, text=True).splitlines()


def qemu_log(program: str, item: str, *arguments: str) -> str:
    """Runs a static AArch64 program, and logs that item of qemu's -d at each instruction."""
    usage = subprocess.check_output(["qemu-aarch64", "-h"], text=True)
    step = "-one-insn-per-tb" if "-one-insn-per-tb" in usage else "-singlestep"
    command = ["qemu-aarch64", step, "-d", f"{item},nochain", "-D", "/dev/stdout", program]
    return subprocess.check_output([*command, *arguments], text=True)


def disassemble(binary: str, only_text: bool = True) -> Code:
    kinds = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in KINDS.items()))
    code: Code = {}
    symbol, position, previous = "", 0, 0
    sections = ["--section=.text"] if only_text else []
    for line in llvm("objdump", "-d", "--no-show-raw-insn", *sections, binary):
        if header := re.match(r"[0-9a-f]+ <(.*)>:", line):
            symbol, position = header[1], 0
        elif row := re.match(r" *([0-9a-f]+):\s+(?:notrack\s+)?(\S+)([^#]*(?:#\S+, .*)?)", line):
            address, known = int(row[1], 16), kinds.fullmatch(row[2])
            direct = re.search(r"0x([0-9a-f]+) <", row[3]) if known else None
            kind = str(known.lastgroup) if known else "plain"
            code[address] = Instruction(
                kind, int(direct[1], 16) if direct else None, symbol, position, previous
            )
            if previous:
                code[previous].next = address
            position, previous = position + 1, address
    return code


def print_sample(stack: list[int], branches: list[tuple[int, int]]) -> None:
    """As llvm-profgen reads it. The stack starts at the leaf, and the branches at the newest."""
    for address in stack:
        print(f"\t{address:16x}")
    entries = (f"{source:#x}/{target:#x}/P/-/-/0" for source, target in branches)
    print("" if stack else f"{branches[0][1]:16x}", *entries, end="\n\n" if stack else "\n")
