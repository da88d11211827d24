load helpers
load kernel
load layout

# build OUTPUT FLAG...: without debug information.
build() {
    require "$CLANG" "$LLD"
    "$CLANG" -O2 -ffunction-sections -fuse-ld=lld -Wl,--build-id,--emit-relocs,--fatal-warnings \
        "$PROGRAMS/scattered.c" -o "$@"
}

# address_of BINARY FUNCTION [PATTERN [NEXT]]: its entry, its first such instruction, or the next.
address_of() {
    "llvm-objdump${LLVM_VERSION:+-$LLVM_VERSION}" --no-show-raw-insn "--disassemble-symbols=$2" "$1" |
        grep -E '^ *[0-9a-f]+:' | grep -m 1 -A "${4-0}" -E "${3-.}" | tail -n 1 | sed 's/^ *//; s/:.*//'
}

@test "bolt: branches and ranges are at link addresses, and a return continues after its call" {
    build app -pie
    call=$(address_of app hash '<hash_step>') back=$(address_of app hash '<hash_step>' 1)
    step=$(address_of app hash_step) return=$(address_of app hash_step ret)
    main=$(address_of app main)
    record app
    run -0 --separate-stderr layout -b app -f bolt app.ranges
    assert_diagnostic
    assert_line --regexp "^B $call $step 5[0-9][0-9] 0$"
    assert_line --regexp "^B $return $back 5[0-9][0-9] 0$"
    assert_line --regexp "^F $step $return 5[0-9][0-9]$"
    assert_line --regexp "^F $call $back 5[0-9][0-9]$"
    assert_line "B X:0 $main 1 0"
}

@test "bolt: BOLT finds what perf2bolt finds in the recording" {
    slow
    require "$PERF2BOLT" perf
    js=$(workload js line) data=$(recording js line).data
    perf2ranges "$data" | layout -b "$js" -f bolt -o js.bolt
    "$PERF2BOLT" "$js" -p js.bolt --pa -o ours >/dev/null
    "$PERF2BOLT" "$js" -p "$data" -o theirs >/dev/null
    # shellcheck disable=SC2016 # The fields are awk's.
    run -0 awk '{ edge = $1 $2 $3 " " $4 $5 $6 } FILENAME == "ours" { ours[edge] += $8; sum += $8; next }
        { all += $8; shared += $8 < ours[edge] ? $8 : ours[edge] }
        END { print (all > 10000), (shared / all > 0.99), (shared / sum > 0.99) }' ours theirs
    assert_output '1 1 1'
}

@test "samples without branches, through ip2ranges, straighten the code too" {
    slow
    require "$BOLT"
    build app -fbasic-block-address-map
    record app
    awk -v OFS='\t' '$1 == "range" { print "ip", $2, "-", $4, $6; print "ip", $2, "-", $5, $6 }' app.ranges >ips
    run --separate-stderr layout -b app -f bolt ips
    assert_refused 'put ip2ranges -b app before layout'
    ip2ranges -b app ips >inferred
    layout -b app -f bolt -o app.bolt inferred
    "$BOLT" app -p app.bolt --pa -o bolted -reorder-blocks=ext-tsp >/dev/null
    assert_straightened app bolted
    layout -b app -f clusters -o clusters inferred
    build clustered -fbasic-block-sections=list=clusters
    assert_straightened app clustered
}

@test "symbols: callers and their callees become neighbours, on fewer pages" {
    build app
    record app
    run -0 layout -b app -f symbols -o order --report - app.ranges
    assert_output --regexp $'^pages\t[45]\t1$'
    build ordered -Wl,--symbol-ordering-file=order
    assert_gathered ordered
    run -0 functions_in ordered
    assert_output --regexp 'hash hash_step|hash_step hash'
    assert_output --regexp 'count_bits count_bit|count_bit count_bits'
}

@test "symbols: a library's calls through its own stubs are calls" {
    build libapp.so -shared -fPIC
    "$CLANG" -o app libapp.so "-Wl,-rpath,$PWD"
    record app
    layout -b libapp.so -f symbols app.ranges | xargs >order
    grep -E 'hash hash_step|hash_step hash' order
    grep -E 'count_bits count_bit|count_bit count_bits' order
}

@test "sections: GCC's cold part does not follow its function" {
    require gcc ld.gold
    gcc -O2 -ffunction-sections -c "$PROGRAMS/scattered.c"
    gcc -fuse-ld=gold scattered.o -o app
    record app
    run -0 layout -b app -f sections app.ranges
    assert_line .text.startup.main
    assert_line .text.unlikely.hash_step
    refute_line .text.unlikely.hash
    [[ $(functions_in app) == *hash.cold* ]]
}

@test "clusters: the report foretells the taken branches, and the result can be recorded again" {
    build app -fbasic-block-address-map
    record app
    layout -b app -f clusters -o clusters --symbol-order order --report report app.ranges
    build split -fbasic-block-address-map -fbasic-block-sections=list=clusters -Wl,--symbol-ordering-file=order
    assert_gathered split
    assert_straightened app split
    [[ $(functions_in split) == *hash.cold*unused_1* ]]
    layout -b split -f clusters -o again --report second split.ranges
    read -r _ _ foretold _ found _ < <(grep -h taken-branches report second | xargs)
    ((found * 10 > foretold * 9 && found * 10 < foretold * 11))
    grep -A 1 -x 'f hash' clusters >expected
    grep -A 1 -x 'f hash' again | same_as expected
}

@test "clusters: exceptions, aliases and static functions of one name" {
    require "$CLANGXX"
    for unit in one two; do
        echo "static volatile int sink; __attribute__((noinline)) static void same(int n) { if (n == $((++units * 3))) throw n; sink++; }
            struct Of_$unit { Of_$unit(int); }; Of_$unit::Of_$unit(int n) { try { same(n); } catch (int) { sink--; } }" >$unit.cc
    done
    echo 'struct Of_one { Of_one(int); }; struct Of_two { Of_two(int); };
        int main() { for (int n = 1; n < 5; n++) { Of_one a(n); Of_two b(n); } }' >main.cc
    compile() { "$CLANGXX" -O2 -ffunction-sections -fuse-ld=lld -no-pie -Wl,--fatal-warnings {main,one,two}.cc "$@"; }
    for debug in -g0 -g; do
        compile $debug -fbasic-block-address-map -o app
        record app
        layout -b app -f clusters -o "clusters$debug" --symbol-order order app.ranges 2>"remarks$debug"
        compile $debug "-fbasic-block-sections=list=clusters$debug" -Wl,--symbol-ordering-file=order -o split
        ./split
    done
    grep 'of 2 static functions .* -funique-internal-linkage-names' remarks-g0
    run -0 cat clusters-g
    assert_output --partial $'m one.cc\nf _ZL4samei\n'
    assert_output --partial $'m two.cc\nf _ZL4samei\n'
    assert_line 'f _ZN6Of_oneC1Ei _ZN6Of_oneC2Ei'
}

@test "any order, grouping or spelling of a recording gives the same layout" {
    build app -fbasic-block-address-map -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
    "$(stepper)" -g -i 0 -o app.data -- ./app 50 >/dev/null
    perf2ranges --no-stacks app.data >plain
    for format in bolt symbols sections clusters; do
        layout -b app -f $format plain >expected
        sort -r plain | sed 's/$/\r/' | layout -b app -f $format | same_as expected
        perf2ranges app.data | layout -b app -f $format | same_as expected
    done
}

@test "AArch64 programs are laid out" {
    require "$CLANG" "$LLD" qemu-aarch64 aarch64-linux-gnu-gcc
    # In place of the C library: 30 rounds, and printf writes most bits of the result.
    cat >start.s <<'END'
    .global _start, strtol, printf, abort
_start: mov w0, #2
    mov x1, sp
    bl main
strtol: mov x0, #30
    ret
printf: and w1, w1, #0x3f3f3f3f
    str w1, [sp]
    mov x0, #1
    mov x1, sp
    mov x2, #4
    mov x8, #64
    svc #0
abort: mov x0, #0
    mov x8, #93
    svc #0
END
    compile() {
        "$CLANG" --target=aarch64-linux-gnu -static -nostdlib -O2 -ffunction-sections -fuse-ld=lld \
            -Wl,--fatal-warnings -Wno-unused-command-line-argument start.s "$PROGRAMS/scattered.c" "$@"
    }
    compile -fbasic-block-address-map -Wl,--emit-relocs -o app
    LLVM_VERSION=$LLVM_VERSION "$TESTS/tools/qemu-samples" app | perf2ranges >ranges
    run -0 layout -b app -f bolt ranges
    assert_line --regexp "^B $(address_of app hash '<hash_step>') $(address_of app hash_step) 3[0-9][0-9] 0$"
    layout -b app -f clusters -o clusters --symbol-order order --report report ranges
    awk '$1 == "taken-branches" { exit !($3 < 0.9 * $2) }' report
    compile -fbasic-block-sections=list=clusters -Wl,--symbol-ordering-file=order -o split
    assert_gathered split
    assert_same "$(qemu-aarch64 app | od -An -tu4)" "$(qemu-aarch64 split | od -An -tu4)"
}

@test "a kernel at a randomized base, and a module, are laid out" {
    require gcc objdump "$CLANG"
    gcc "${KERNEL_FLAGS[@]}" -g0 -DKERNEL -static "$PROGRAMS/module.c" -o vmlinux \
        -Wl,-Ttext=0xffffffff81000000,--defsym=_text=0xffffffff81000000,-e,start
    echo 'PERF_RECORD_MMAP -1/0: [0xffffffff9b000000(0x100000) @ 0xffffffff9b000000]: x [kernel.kallsyms]_text' >perf.txt
    branch_text vmlinux 0x1a000000 0x1a000000 >>perf.txt
    run -0 piped 'perf2ranges perf.txt | layout -b vmlinux -f bolt'
    assert_line "B $(address_of vmlinux outer '<inner>') $(address_of vmlinux inner) 1 0"
    run -0 piped 'perf2ranges perf.txt | layout -b vmlinux -f symbols | sort'
    assert_output $'inner\nouter'

    "$CLANG" -O2 -mcmodel=kernel -fno-pic -fbasic-block-address-map -c "$PROGRAMS/module.c"
    "$LLD" -r --build-id=0x00112233445566778899aabbccddeeff00112233 module.o -o module.ko
    run -0 layout -b module.ko -f clusters <<<$'range\t00112233445566778899aabbccddeeff00112233\t-\t0\t0\t5'
    assert_output $'v1\nf inner\nc0'
    run --separate-stderr layout -b module.ko -f bolt </dev/null
    assert_refused 'BOLT cannot rewrite a kernel module'
}

@test "a binary that lacks what a format needs gets the flag to add" {
    build app
    record app
    echo kept >out
    run --separate-stderr layout -b app -f clusters -o out app.ranges
    assert_refused 'build it with clang -fbasic-block-address-map'
    "$CLANG" -O2 "$PROGRAMS/scattered.c" -o fixed
    record fixed
    run -0 --separate-stderr layout -b fixed -f bolt fixed.ranges
    assert_diagnostic 'link with -Wl,--emit-relocs'
    strip app -o stripped
    run --separate-stderr layout -b stripped -f symbols -o out app.ranges
    assert_refused 'link it without -s'
    assert_equal "$(<out)" kept
}

@test "the wrong input or options are refused" {
    build app
    build other -O1
    record app
    run --separate-stderr layout -b other -f bolt app.ranges
    assert_refused 'other: no samples in this binary'
    run --separate-stderr layout -b app -f bolt <<<$'line\t-\tmain\t0\t1\t5'
    assert_refused 'stdin:1: this is a profile'
    run --separate-stderr layout -b app -f symbols --carry app.ranges
    assert_refused 'app.ranges:1: --carry reads a symbol order'
    for options in '-f bolt' '-b app' '-b app -f bolt --carry' '-b app -f symbols --renames x' \
        '-b app -f bolt --report x' '-b app -f symbols --symbol-order x' \
        '-b app -f clusters --symbol-order x -o ./x' '-b app -f symbols --report -'; do
        # shellcheck disable=SC2086 # Several options.
        run -2 layout $options app.ranges
    done
}

@test "--carry follows suffixes and renames, in a file as people save it" {
    build app -Dcount_bit=count_one
    objcopy --redefine-sym hash=hash.llvm.22 app
    printf '\xef\xbb\xbf# Hot first.\r\nhash.llvm.11\r\n\r\n  count_bit.isra.0 \r\ngone\r\nmain\r\nmain' >order
    printf 'program\tstale\t1\t1\t1\t1\t1.0\r\nfunction\tcount_bit\trenamed\tcount_one\t0\r\n' >renames
    run -0 --separate-stderr layout -b app -f symbols --carry --renames renames order
    assert_output $'hash.llvm.22\ncount_one\nmain'
    assert_diagnostic 'of 5 symbols, 1 were renamed and 1 are gone'
    run -0 --separate-stderr layout -b app -f sections --carry order
    assert_line .text.hash.llvm.22
    refute_line .text.count_one
    run --separate-stderr layout -b app -f symbols --carry --renames order order
    assert_refused 'order:1: this is not a line of the report'
    run --separate-stderr layout -b app -f symbols --carry <<<'gone'
    assert_refused 'app has none of the 1 symbols'
}
