#!/usr/bin/env python3
"""compare-traces.py BINARY STEPPED RECORDED: checks samples against a whole stepped run.

STEPPED is the text of steplbr or qemu-samples, for a static program from its first instruction.
RECORDED is the output of `perf script -F brstack`, or `-F ip,brstack` for samples with stacks. Each
sample must be a stretch of the run, and each branch of a round must be in some sample.
"""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path


def branches(line):
    pairs = re.findall(r"0x(\w+)/0x(\w+)/", line)
    return tuple((int(source, 16), int(target, 16)) for source, target in reversed(pairs))


def is_aarch64(binary):
    return Path(binary).read_bytes()[18] == 183


def disassemble(binary):
    """Each function's address, the return address of each call, and the returns."""
    objdump = "aarch64-linux-gnu-objdump" if is_aarch64(binary) else "objdump"
    listing = subprocess.check_output([objdump, "-d", "--no-show-raw-insn", binary], text=True)
    starts = {name: int(at, 16) for at, name in re.findall(r"(?m)^(\w+) <(.*)>:", listing)}
    lines = [(int(at, 16), text) for at, text in re.findall(r"(?m)^ +(\w+):\t(.*)", listing)]
    call = re.compile(r"call |^blr?\t")
    calls = {at: after for (at, text), (after, _) in pairwise(lines) if call.search(text)}
    return starts, calls, {at for at, text in lines if text.startswith("ret")}


def stacks(run, starts, calls, returns):
    """The callers after each branch, innermost first."""
    stack, at_setjmp = (), (None, ())
    for source, target in run:
        if source in calls:
            if target == starts["_setjmp"]:
                at_setjmp = calls[source], stack
            stack = (calls[source], *stack)
        elif source in returns:
            stack = stack[1:]
        elif target == at_setjmp[0]:
            stack = at_setjmp[1]
        yield stack


def samples(path):
    """Each sample's branches, and its callers as file offsets."""
    chain = []
    for line in Path(path).read_text().splitlines():
        if "/" in line:
            yield branches(line), tuple(chain[1:])
            chain = []
        elif line.strip():
            chain.append(int(line, 16))


def main(binary, stepped, recorded):
    starts, calls, returns = disassemble(binary)
    base = min(starts.values()) & ~0xFFFFF
    run = [branch for line in Path(stepped).read_text().splitlines() for branch in branches(line)]
    known = {}
    for end, stack in enumerate(stacks(run, starts, calls, returns), 1):
        offsets = tuple(address - base for address in stack)
        known.setdefault(tuple(run[max(end - 32, 0) : end]), set()).add(offsets)
    rounds = [i for i, (_, target) in enumerate(run) if target == starts["play_round"]]
    unseen = set(run[rounds[1] : rounds[2]])
    # On x86-64, the C library's own start-up code keeps no frame pointers.
    outermost = None if is_aarch64(binary) else -2
    total = false = wrong_stacks = 0
    for window, callers in samples(recorded):
        total += 1
        false += window not in known
        whole = [stack[:outermost] for stack in known.get(window, ())]
        wrong_stacks += bool(callers) and callers not in whole
        unseen -= set(window)
    print(f"{total} samples, {false} false, {wrong_stacks} wrong stacks, {len(unseen)} unseen")


main(*sys.argv[1:])
