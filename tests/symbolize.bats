# symbolize: finding binaries, refusing wrong input, and the counts that llvm-profgen gets wrong.

load helpers

setup() {
    common_setup
    require "$CLANG" python3
    export LLVM_VERSION
    export -f counts records
}

build_assorted() {
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/assorted.c" "$@"
}

# walk BINARY: prints a stream of random walks, keyed by the binary's path.
walk() {
    "$TESTS/tools/walk-samples" "$1" 1 300 | perf2ranges
}

build_id() {
    symbolize --list -b "$1" | cut -f 1
}

# Makes `app`, with a stream `by-path` and the same as `by-id`.
sampled_app() {
    cp "$(fixture assorted.line build_assorted -o)" app
    cp "$(fresh_fixture assorted.line.walk walk_into app)" walked
    path=$(awk -F '\t' '$1 == "binary" { print $2 }' walked)
    sed "s|$path|$PWD/app|g" walked >by-path
    sed "s|\t$PWD/app\t|\t$(build_id app)\t|" by-path >by-id
}

walk_into() {
    walk "$1" >"$2"
}

counts() {
    records - | grep -E '^(function|head|line|target) '
}

# at SYMBOL: its address in `app`. The key [absolute] makes a stream's addresses link addresses.
at() {
    nm app | awk -v name="$1" '$3 == name { print "0x" $1 }'
}

# first_in SYMBOL PATTERN: the address of that function's first instruction that matches.
first_in() {
    objdump --disassemble="$1" --no-show-raw-insn app |
        awk -v pattern="$2" '/^ +[0-9a-f]+:/ && $0 ~ pattern && !seen++ { sub(":", ""); print "0x" $1 }'
}

@test "a copied, renamed or linked binary is matched by build-id, and found without -b" {
    sampled_app
    symbolize -b app by-id | counts >expected
    assert [ "$(wc -l <expected)" -gt 40 ]
    cp app renamed
    ln -s renamed link
    for options in '-b renamed' '-b link' '-b app -b renamed' ''; do
        # shellcheck disable=SC2086 # Several words, or none.
        symbolize $options by-id | counts | diff expected -
    done
}

@test "without a build-id, a binary is matched by path and then by unique base name" {
    sampled_app
    symbolize -b app by-path | counts >expected
    ln -s app link
    mkdir elsewhere
    cp app elsewhere
    symbolize -b link by-path | counts | diff expected -
    symbolize -b elsewhere/app by-path | counts | diff expected -

    sed "s|$PWD/app|/other/app|g" by-path >twin
    symbolize -b app by-path twin | counts | diff expected -
    run --separate-stderr symbolize -b elsewhere/app by-path twin
    assert_refused "this could be"
}

@test "a rebuilt binary is refused with both build-ids, and the output file stays" {
    sampled_app
    old=$(build_id app)
    build_assorted -O1 -o app
    echo precious >out
    run --separate-stderr symbolize -b app -o out by-id
    assert_refused "its build-id is $(build_id app), but the recording's $PWD/app has $old"
    run --separate-stderr symbolize -o out by-id
    assert_refused "its build-id is $(build_id app), but the recording's is $old"
    assert_equal "$(cat out)" precious
}

@test "without a build-id, a wrong binary shows by its branches" {
    sampled_app
    build_assorted -O1 -o app
    run --separate-stderr symbolize -b app by-path
    assert_refused "this is not the binary that was recorded"
    assert_diagnostic "give the very build"
}

@test "a rebuild that changed only the last function is noticed too" {
    sampled_app
    sed 's|round < ROUNDS|round < ROUNDS + sink|' "$PROGRAMS/assorted.c" >edited.c
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" edited.c -o app
    run --separate-stderr symbolize -b app by-path
    assert_refused "this is not the binary that was recorded"
}

@test "missing or useless debug information is refused, with the flags to add" {
    sampled_app
    strip --strip-debug app
    run --separate-stderr symbolize -b app by-id
    assert_refused "app: no debug information; build with -g"

    "$CLANG" -O2 -gline-tables-only "$PROGRAMS/assorted.c" -o app
    walk app >stream
    run --separate-stderr symbolize -b app stream
    assert_refused "no samples can be used"
    assert_diagnostic "-fdebug-info-for-profiling"
}

@test "a binary without samples is refused, naming the one that has them" {
    sampled_app
    build_assorted -O1 -o other
    run --separate-stderr symbolize -b other by-id
    assert_refused "other: no samples in this binary; the samples are in $PWD/app (100%)"
    run --separate-stderr symbolize -b other -b app by-id
    assert_success
    assert_diagnostic "other: no samples in this binary"
}

@test "files that are no whole program are refused" {
    sampled_app
    head -c 3000 app >short
    objcopy --only-keep-debug app app.debug
    cp app askew
    printf '\x41' | dd of=askew bs=1 seek=32 conv=notrunc status=none # e_phoff
    mkfifo pipe
    while IFS=: read -r file message; do
        run --separate-stderr symbolize -b "$file" by-id
        assert_refused "$file: $message"
    done <<'END'
absent:No such file
by-id:not an ELF file
short:the file is cut short
askew:its ELF header is damaged
app.debug:holds no code
pipe:not a regular file
END
}

@test "samples that need an earlier stage are refused, naming it" {
    sampled_app
    run --separate-stderr symbolize -b app by-id - <<<"ip $(build_id app) - 0x700 3"
    assert_refused "put ip2ranges -b app before symbolize"
    binary=$(workload image line)
    run --separate-stderr piped "perf2ranges $(recording image line stacks).data | symbolize -b $binary"
    assert_refused "put unwind -b $binary before symbolize"
}

@test "a stage that died upstream and a full disk are failures" {
    sampled_app
    run --separate-stderr piped 'head -n 50 by-id | symbolize -b app'
    assert_refused "--fragment"
    run --separate-stderr piped 'symbolize -b app by-id >/dev/full'
    assert_refused "No space left on device"
}

@test "ranges that cannot be used are counted by reason" {
    sampled_app
    hop=$(at hop) main=$(at main) call=$(first_in main call) last=$(first_in main ret)
    printf 'range [absolute] - %s %s %s\n' "$hop" "$hop" 1 "$main" "$last" 2 "$call" "$main" 3 \
        "$hop" "$main" 4 "$main" "$(printf %#x $((call + 1)))" 5 0x10 0x20 6 >stream
    run piped 'symbolize -b app stream | records | grep ^skipped'
    assert_output "skipped [absolute] ranges in linker stubs or outside all functions 6
skipped [absolute] ranges that cross from one function into another 4
skipped [absolute] ranges that pass a call, return or jump 2
skipped [absolute] ranges that run backwards 3
skipped [absolute] ranges that start or end inside an instruction 5"
}

@test "counts saturate, and come down again after the saturated stretch" {
    sampled_app
    most=18446744073709551615 hop=$(at hop) jump=$(first_in hop jmp)
    printf 'range [absolute] - %s %s %s\n' "$hop" "$hop" $most "$hop" "$jump" 7 >stream
    run piped 'symbolize -b app stream | counts'
    assert_line "function - hop 0 $most"
    assert_line "line - hop 0 1 $most"
    assert_line --regexp '^line - hop 0 2(\.[0-9]+)? 7$'
}

@test "the order of the input does not matter" {
    binary=$(workload image probe)
    perf2ranges "$(recording image probe stacks).data" | unwind -b "$binary" >stream
    symbolize -b "$binary" stream | aggregate >expected
    grep -v '^[%~]' stream | shuf --random-source="$binary" | symbolize -b "$binary" | aggregate |
        cmp expected -
}

@test "source records give each function's file and first line" {
    line=$(grep -n '^static unsigned mix(' "$PROGRAMS/assorted.c" | cut -d : -f 1)
    cp -r "$PROGRAMS" src
    for compiler in "$CLANG -gdwarf-4" "$CLANG -gdwarf-5" "gcc -gdwarf-4" "gcc -gdwarf-5"; do
        $compiler -O2 src/assorted.c -o app
        run piped "$TESTS/tools/walk-samples app 1 100 | perf2ranges | symbolize -b app | records"
        assert_line "source mix $line $PWD/src/assorted.c"
    done
}

@test "discarded local symbols change nothing" {
    sampled_app
    symbolize -b app by-id | counts >expected
    strip --discard-all --keep-section='.debug*' app
    run ! grep -q halve <(nm app)
    symbolize -b app by-id | counts | diff expected -
}

@test "a function whose debug entry has an empty name goes by its symbol" {
    "$CLANG" -O2 -g -S "$PROGRAMS/assorted.c" -o - | sed 's/\(asciz\s*\)"hop"/\1""/' >app.s
    "$CLANG" -no-pie app.s -o app
    run piped 'symbolize -b app | counts' <<<"range [absolute] - $(at hop) $(at hop) 3"
    assert_line --regexp '^function - hop 0 [1-9]'
}

@test "the lines of a function that the linker dropped do not show through" {
    {
        echo 'extern volatile unsigned sink; void dropped(void) {'
        seq -f 'sink += %g;' 2000
        echo '}'
        cat "$PROGRAMS/assorted.c"
    } >both.c
    "$CLANG" "${LINE_FLAGS[@]}" -ffunction-sections -Wl,--gc-sections -fPIE -pie both.c -o app
    build_assorted -fuse-ld=bfd -ffunction-sections -Wl,--gc-sections -fPIE -pie -o plain
    for binary in app plain; do
        walk $binary | symbolize -b $binary | counts | grep '^line - main 0 [0-9]\b' >$binary.lines
    done
    diff plain.lines app.lines
}

@test "GCC's discriminators multiply nothing" {
    echo "volatile int sink; int main(void) { $(seq -f 'if (sink == %g) sink++;' -s ' ' 20) }" >many.c
    gcc -O0 -g -no-pie many.c -o app
    "llvm-dwarfdump-$LLVM_VERSION" --debug-line app | awk '$6 == 9' | grep .
    symbolize -b app <<<"range [absolute] - $(at main) $(first_in main ret) 10" | counts >lines
    run piped "awk '/^line/ { print \$NF }' lines | sort -u"
    assert_output 10
}

@test "a GCC clone with a cold part keeps its head count and its callers' targets" {
    cat >clone.c <<<'void abort(void); volatile int sink;
        __attribute__((noinline)) static int scale(int by) { if (sink) abort(); return sink * by; }
        int main(void) { return scale(3) + scale(3); }'
    gcc -O2 -g -no-pie clone.c -o app
    clone=$(nm app | sed -n 's/.* \(scale\..*\)\.cold$/\1/p')
    run piped 'symbolize -b app | counts' <<<"range [absolute] - $(at "$clone") $(at "$clone") 4
branch [absolute] - $(first_in main call) - $(at "$clone") 5"
    assert_line 'head - scale 0 5'
    assert_line 'target - main 0 0 scale 5'
}

@test "two static functions of one name are reported, and each keeps its own probes" {
    echo 'volatile int sink; __attribute__((noinline)) static void twin(void) { sink++; }
        void first(void); int main(void) { twin(); first(); }' >a.c
    echo 'extern volatile int sink;
        __attribute__((noinline)) static void twin(void) { while (sink % 9) sink++; }
        void first(void) { twin(); sink++; }' >b.c
    "$CLANG" -O2 -g -fpseudo-probe-for-profiling -fno-unique-internal-linkage-names -no-pie a.c b.c -o app
    at twin | sort | awk '{ print "range [absolute] -", $1, $1, NR * 10 }' >stream
    run --separate-stderr piped 'symbolize -b app stream | counts'
    assert_diagnostic "share one name, and so one profile: twin; build with -funique-internal-linkage-names"
    assert_line --regexp '^line - twin [0-9]+ 1 30$'

    "$CLANG" "${LINE_FLAGS[@]}" a.c b.c -o app
    walk app >stream
    run --separate-stderr symbolize -b app stream
    assert_success
    assert_diagnostic
}

# Makes `app`, which calls a linked and a loaded library, and records it into `stream`.
record_libraries() {
    cat >library.c <<<'volatile int sink; void NAME(void) { for (int i = 0; i < 3; i++) sink += i % 3; }'
    cat >app.c <<<'#include <dlfcn.h>
        void linked(void);
        int main(void) {
            void (*loaded)(void) = dlsym(dlopen("./libloaded.so", RTLD_NOW), "loaded");
            for (;;) { linked(); loaded(); }
        }'
    for name in linked loaded; do
        "$CLANG" "${LINE_FLAGS[@]}" -DNAME=$name -fPIC -shared library.c -o lib$name.so
    done
    "$CLANG" "${LINE_FLAGS[@]}" app.c ./liblinked.so -o app
    "$(stepper)" "$@" -n 60 -i 5000 -o perf.data -- ./app
    perf2ranges perf.data >stream
}

@test "several binaries give one profile, in one pass or one after another" {
    record_libraries
    symbolize -b app -b liblinked.so -b libloaded.so stream | counts >expected
    grep '^head - linked ' expected
    grep '^target - main 0 [0-9.]* loaded ' expected
    symbolize stream | counts | grep -E ' (main|linked|loaded) 0 ' | diff expected -
    grep -E '^(function|head)' expected >left
    symbolize -b app stream | symbolize -b liblinked.so | symbolize -b libloaded.so | counts |
        grep -E '^(function|head)' | same_as left

    "$CLANG" "${PROBE_FLAGS[@]}" "$PROGRAMS/assorted.c" -o probed
    walk probed >second
    run --separate-stderr symbolize -b app -b probed stream second
    assert_refused "was built with -fpseudo-probe-for-profiling; make a profile for each"
}

@test "contexts cross from one binary into another" {
    record_libraries -g
    run piped 'unwind stream | symbolize | counts'
    assert_line --regexp '^head main:[0-9.]+ linked 0 [1-9]'
    assert_line --regexp '^line main:[0-9.]+ loaded 0 [0-9.]+ [1-9]'
}

@test "a tail call's frame is put back when only one way leads there" {
    cat >tails.c <<<'volatile int sink;
#define F __attribute__((noinline)) void
        F end(void) { sink++; }
        F left(void) { sink++; end(); }
        F right(void) { sink--; end(); }
        F split(void) { if (sink) left(); else right(); }
        int main(void) { split(); return sink; }'
    "$CLANG" "${LINE_FLAGS[@]}" -no-pie tails.c -o app
    jump() {
        echo "branch [absolute] - $(first_in "$1" "<$2>") - $(at "$2") 1"
    }
    {
        echo "range [absolute] [absolute]:$(first_in main call) $(at end) $(at end) 9"
        jump split left
        jump left end
    } >stream
    run piped 'symbolize -b app stream | counts'
    assert_line --regexp '^line main:0[.0-9]* @ split:0[.0-9]* @ left:0[.0-9]* end 0 0 9$'
    run piped 'symbolize --no-tail-calls -b app stream | counts'
    assert_line --regexp '^line main:0[.0-9]* end 0 0 9$'

    { jump split right && jump right end; } >>stream
    run piped 'symbolize -b app stream | counts'
    assert_line --regexp '^line main:0[.0-9]* end 0 0 9$'
}

@test "a recursive call counts once, in the context that holds its lines" {
    sampled_app
    entry=$(at descend) call=$(first_in descend 'call.*<descend>')
    context="[absolute]:$(first_in main '<descend>') @ [absolute]:$call"
    tabs >stream <<<"range [absolute] $context $entry $entry 2
        range [absolute] $context @ [absolute]:$call $entry $entry 5
        branch [absolute] $context $call - $entry 5"
    run piped 'symbolize -b app stream | counts'
    assert_line --regexp '^line main:[0-9.]+ @ descend:4[.0-9]* descend 0 1 7$'
    assert_line --regexp '^head main:[0-9.]+ @ descend:4[.0-9]* descend 0 5$'
    refute_output --regexp 'descend:4[.0-9]* @ descend'
    run piped 'symbolize --max-cycle 0 -b app stream | counts'
    assert_line --regexp '^line main:[0-9.]+( @ descend:4[.0-9]*){2} descend 0 1 5$'
}

@test "damaged debug, symbol and probe sections never crash it" {
    "$CLANG" "${PROBE_FLAGS[@]}" "$PROGRAMS/assorted.c" -o app
    walk app >stream
    mkdir damaged
    python3 - <<'END'
import random, re, subprocess
random.seed(1)
whole = open("app", "rb").read()
table = subprocess.check_output(["readelf", "-SW", "app"], text=True)
sections = re.findall(r"\.(?:debug_|pseudo_|symtab)\S* +\S+ +\S+ (\S+) (\S+)", table)
refused = 0
for turn in range(150):
    start, size = (int(field, 16) for field in random.choice(sections))
    data = bytearray(whole)
    for _ in range(3):
        data[start + random.randrange(size)] = random.choice([0, 255, random.randrange(256)])
    open("damaged/app", "wb").write(data)
    command = ["symbolize", "-b", "damaged/app", "stream"] + ["--no-probes"] * (turn % 2)
    result = subprocess.run(command, capture_output=True, timeout=60)
    assert result.returncode == 0 or result.returncode == 1 and result.stderr, (turn, result.stderr)
    refused += result.returncode
assert 0 < refused < 150
END
}
