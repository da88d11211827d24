# The reader of .llvm_bb_addr_map, against llvm-readobj.

load helpers

READOBJ=llvm-readobj${LLVM_VERSION:+-$LLVM_VERSION}
YAML2OBJ=yaml2obj${LLVM_VERSION:+-$LLVM_VERSION}

agrees_with_llvm() {
    "$READOBJ" --bb-addr-map "$1" | python3 -c '
import sys
flags = ["HasReturn", "HasTailCall", "IsEHPad", "CanFallThrough", "HasIndirectBranch"]
seen = {}
for line in sys.stdin:
    field, _, seen[field] = line.strip().partition(": ")
    if field == flags[-1]:
        start = int(seen["Base Address"], 0) + int(seen["Offset"], 0)
        bits = sum((seen[flag] == "Yes") << bit for bit, flag in enumerate(flags))
        print(seen["ID"], start, int(seen["Size"], 0), bits)' >expected
    list-bb-addr-map "$1" | same_as expected
}

@test "clang's maps are read, with each of their optional parts" {
    require "$CLANG" "$READOBJ"
    for options in '' '-mllvm -pgo-analysis-map=all' '-mllvm -emit-bb-hash' -fbasic-block-sections=all; do
        # shellcheck disable=SC2086 # Several options.
        "$CLANG" -O2 -fbasic-block-address-map $options "$PROGRAMS/scattered.c" -fuse-ld=lld -o app
        agrees_with_llvm app
    done
}

@test "random maps of versions 2 to 5 are read" {
    require "$YAML2OBJ" "$READOBJ"
    python3 "$PROGRAMS/random-bb-addr-map.py" 1 | "$YAML2OBJ" -o app
    agrees_with_llvm app
}

@test "a damaged or unknown map is refused, with its place" {
    require "$CLANG"
    "$CLANG" -O2 -fbasic-block-address-map "$PROGRAMS/scattered.c" -fuse-ld=lld -o app
    refused() {
        printf '%b' "$1" >map
        objcopy --update-section .llvm_bb_addr_map=map app damaged
        run --separate-stderr layout -b damaged -f clusters </dev/null
        assert_refused "damaged: .llvm_bb_addr_map: offset $2"
    }
    refused '\x01' '1: the map has version 1, and only 2 to 5 are known'
    refused '\x06' '1: the map has version 6'
    refused '\x05\x00\x01' '3: the map has unknown features (0x100)'
    refused '\x02\x00AAAAAAAA\xff\xff\xff\x7f' "14: a block's id"
    refused '\x02\x00\xff\xff\xff\xff\xff\xff\xff\xff\x01\x00\x00\x09' "14: a block's size leads past"
}
