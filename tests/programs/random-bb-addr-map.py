"""random-bb-addr-map.py SEED: prints input for yaml2obj, for a program whose basic-block address map
has a function for each version and each set of features that the version allows."""

import json
import random
import sys

ENTRY_COUNT, FREQUENCY, PROBABILITY, RANGES, OMITS_BLOCKS, CALLS, HASH, POST_LINK = (
    1 << bit for bit in range(8)
)
FEATURE_LIMITS = {2: CALLS, 3: HASH, 4: POST_LINK, 5: 2 * POST_LINK}

random.seed(int(sys.argv[1]))


def number():
    return random.randrange(1 << random.choice([3, 7, 8, 20]))


def optional(features, **fields):
    return {name: value for name, (feature, value) in fields.items() if features & feature}


def block(features):
    fields = {"ID": number(), "AddressOffset": number(), "Size": number()}
    calls = [number() for _ in range(random.randrange(3))]
    extra = optional(features, CallsiteEndOffsets=(CALLS, calls), Hash=(HASH, number() << 40))
    return {**fields, "Metadata": random.randrange(32), **extra}


def block_analysis(features):
    post_link = optional(features, PostLinkBrFreq=(POST_LINK, number()))
    successors = [{"ID": number(), "BrProb": number(), **post_link}] * random.randrange(3)
    return optional(
        features,
        BBFreq=(FREQUENCY, number()),
        PostLinkBBFreq=(POST_LINK, number()),
        Successors=(PROBABILITY, successors),
    )


entries, analyses = [], []
for version, limit in FEATURE_LIMITS.items():
    for features in range(limit):
        if features & OMITS_BLOCKS or features & (POST_LINK | FREQUENCY | PROBABILITY) == POST_LINK:
            continue
        ranges = [
            {
                "BaseAddress": (len(entries) + 1 << 32) + (n << 28),
                "BBEntries": [block(features)] * 2,
            }
            for n in range(2 if features & RANGES else 1)
        ]
        entries.append({"Version": version, "Feature": features, "BBRanges": ranges})
        blocks = [block_analysis(features) for _ in range(2 * len(ranges))]
        count = optional(features, FuncEntryCount=(ENTRY_COUNT, number()))
        analyses.append({**count, "PGOBBEntries": blocks})

header = {"Class": "ELFCLASS64", "Data": "ELFDATA2LSB", "Type": "ET_EXEC", "Machine": "EM_X86_64"}
text = {"Name": ".text", "Type": "SHT_PROGBITS", "Flags": ["SHF_ALLOC", "SHF_EXECINSTR"], "Size": 1}
section = {"Name": ".llvm_bb_addr_map", "Type": "SHT_LLVM_BB_ADDR_MAP", "Link": ".text"}
section |= {"Entries": entries, "PGOAnalyses": analyses}
segment = {"Type": "PT_LOAD", "Flags": ["PF_R", "PF_X"], "FirstSec": ".text", "LastSec": ".text"}
print("--- !ELF")
print(json.dumps({"FileHeader": header, "Sections": [text, section], "ProgramHeaders": [segment]}))
