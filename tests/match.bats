# shellcheck disable=SC2094 # Profiles are named after the releases that they are of.
load helpers

# release old|new line|probe|aarch64: prints the path of that build of releases.c.in.
release() {
    fixture "release.$1.$2" build_release "$1" "$2"
}

release_source() {
    local other='\://+$:d'
    [[ $1 == old ]] || other='\://-$:d'
    sed "$other" "$PROGRAMS/releases.c.in"
}

build_release() {
    local flags=(-O2 -g -fno-unroll-loops -fdebug-info-for-profiling)
    [[ $2 != probe ]] || flags[3]=-fpseudo-probe-for-profiling
    [[ $2 != aarch64 ]] || flags+=(--target=aarch64-linux-gnu -nostdlib "-Wl,-e,main")
    release_source "$1" | "$CLANG" "${flags[@]}" -fuse-ld=lld -x c - -o "$3"
}

# A profile in which every instruction and direct call of the binary has the count 10. It has every
# location, and so shows where each belongs.
uniform_profile() {
    local bias
    bias=$(readelf -lW "$1" | awk '$1 == "LOAD" && / R E / { print $3 " - " $2 }')
    "llvm-objdump-$LLVM_VERSION" -d --no-show-raw-insn "$1" | python3 -c '
import re, sys
binary, bias = sys.argv[1], int(sys.argv[2])
for line in sys.stdin:
    if found := re.match(r" +(\w+):\s+(?:(?:callq|bl)\s+(0x\w+) <[^@+>]+>)?", line):
        at = hex(int(found[1], 16) - bias)
        print("range", binary, "-", at, at, 10)
        if found[2]:
            print("branch", binary, "-", at, "-", hex(int(found[2], 16) - bias), 10)
' "$1" $((bias)) | symbolize -b "$1" 2>/dev/null | sed '/^skipped/d'
}

# match_typed OPTION...: matches the records on standard input against the new release.
match_typed() {
    tabs | match -b "$(release new line)" "$@" | records
}

# figure NAME: the number, whole, samples and whole of one line of report.tsv.
figure() {
    awk -F '\t' -v name="$1" '$1 == "program" && $2 == name { print $3, $4, $5, $6 }' report.tsv
}

# state FUNCTION: its state and new name in report.tsv.
state() {
    awk -F '\t' -v name="$1" '$1 == "function" && $2 == name { print $3, $4 }' report.tsv
}

workload_profile() {
    local binary
    binary=$(workload "$1" "$2")
    perf2ranges "$(recording "$@").data" | unwind -b "$binary" | symbolize -b "$binary"
}

# Unlike a recording, random walks through the code are the same each time.
walk_image() {
    export LLVM_VERSION
    "$TESTS/tools/walk-samples" "$(workload image line)" 1 2000 | perf2ranges |
        symbolize -b "$(workload image line)" -o "$1"
}

assert_fresh() {
    match -b "$1" "${@:3}" --report report.tsv --tsv "$2" | aggregate >matched
    aggregate "$2" | diff - matched
    run -0 figure stale
    assert_output --regexp '^0 [1-9][0-9]* 0 [1-9][0-9]*$'
}

@test "a fresh profile comes through unchanged, in any layout and with MD5 names" {
    for kind in line probe; do
        binary=$(workload image $kind)
        workload_profile image $kind >nested
        workload_profile image $kind stacks >contexts
        flatten nested >flat
        flatten --nest contexts >renested
        emit --md5 nested | ingest >hashed
        grep -q md5: hashed
        for profile in nested contexts flat renested hashed; do
            assert_fresh "$binary" $profile
        done
        assert_fresh "$binary" nested --old "$binary"
    done
}

@test "a fresh AArch64 profile comes through unchanged, and a stale one is repaired" {
    uniform_profile "$(release old aarch64)" >old
    assert_fresh "$(release old aarch64)" old
    run -0 records < <(match -b "$(release new aarch64)" old)
    assert_line "target - shifted 0 5 first 10"
    assert_line "target shifted:8:inline mix 0 5 second 10"
    assert_line "target - main 0 4 fresh_title 10"
}

@test "every location moves, and new code gets its block's count or none" {
    run -0 match_typed <<'END'
line - shifted 0 1 1000
line - shifted 0 2 1000
line - shifted 0 3 1000
target - shifted 0 3 first 1000
line - shifted 0 4 1000
line - shifted 0 5 250
line - shifted 0 6 1000
target - shifted 0 6 removed 1000
line shifted:7:inline mix 0 2 1000
line shifted:7:inline mix 0 3 1000
line shifted:7:inline mix 0 4 500
target shifted:7:inline mix 0 4 second 500
line shifted:7:inline mix 0 5 1000
line - shifted 0 8 1000
target - shifted 0 8 third 1000
line - shifted 0 10 1000
line - shifted 0 11 1000
END
    assert_line "target - shifted 0 5 first 1000"
    assert_line "line - shifted 0 7 250"
    assert_line "line shifted:8:inline mix 0 5 500"
    assert_line "target shifted:8:inline mix 0 5 second 500"
    assert_line "target - shifted 0 12 third 1000"
    assert_line "line - shifted 0 14 1000"
    assert_line "line - shifted 0 10 1000"
    refute_line --regexp '^line - shifted 0 (3|4|11) '
    refute_output --partial removed
}

@test "lines above a function are not shifted past the largest offset" {
    run -0 match_typed <<'END'
target - shifted 0 3 first 1000
line - shifted 0 65000 1000
line - shifted 0 65535 1000
END
    assert_line "target - shifted 0 5 first 1000"
    assert_line "line - shifted 0 65535 1000"
}

@test "renamed functions are found, and inlinees outlive their parents" {
    uniform_profile "$(release old line)" >old
    run -0 records < <(match -b "$(release new line)" --report report.tsv --tsv old)
    assert_line "target - main 0 4 fresh_title 10"
    assert_line "target - fresh_title 0 5 second 10"
    assert_line --partial "source fresh_title $(release_source new | sed -n /void.fresh_title/=) "
    assert_line "head - mix 0 20"
    assert_line "target - mix 0 5 second 20"
    assert_line --regexp '^skipped .* counts that have no place in the new code [1-9]'
    refute_line --regexp '^(function|line|head) .*(old_name|retired|rewritten|removed)'
    assert_same "$(grep ' untouched 0' <<<"$output")" "$(records old | grep ' untouched 0')"

    assert_equal "$(state old_name)" "renamed fresh_title"
    assert_equal "$(state retired)" "gone -"
    assert_equal "$(state rewritten)" "beyond-repair rewritten"
    assert_equal "$(state shifted)" "repaired shifted"
    assert_equal "$(state untouched)" "fresh untouched"
    assert_equal "$(grep -c $'^function\tmix\t' report.tsv)" 1
    grep ^function report.tsv | cut -f 7 | sort -c -n -r
}

@test "with MD5 names the repair is the same, and the names stay hashed" {
    uniform_profile "$(release old line)" | emit -o plain.prof
    ingest plain.prof | emit --md5 | ingest | match -b "$(release new line)" | records >from-hashed
    ingest plain.prof | match -b "$(release new line)" | emit --md5 | ingest | records >expected
    sed '/^skipped/d' from-hashed | same_as expected
}

@test "the old binary places the lines of a function without calls" {
    run -0 match_typed --old "$(release old line)" <<'END'
line - without_calls 0 2 800
line - without_calls 0 3 800
line - without_calls 0 4 100
line - without_calls 0 6 1600
END
    assert_line "line - without_calls 0 4 800"
    assert_line "line - without_calls 0 6 100"
    assert_line "line - without_calls 0 8 1600"
    refute_line --regexp '^line - without_calls 0 (3|10) '
}

@test "where two readings are equally good and differ, a line is left unknown" {
    printf '%s\n' 'volatile int n;' '__attribute__((noinline)) void f(void) { n++; }' \
        '__attribute__((noinline)) void g(void) { n--; }' 'int main(void) {' \
        'f(); while (n)' 'n = 1;' 'g();' 'return 0; }' >new.c
    "$CLANG" -O1 -g new.c -o new
    # One of the two lines between the calls was deleted.
    for counts in "9000 5" "9000 9000"; do
        read -r first second <<<"$counts"
        tabs <<END | match -b new | records >"$second"
target - main 0 1 f 100
line - main 0 2 $first
line - main 0 3 $second
target - main 0 4 g 100
line - main 0 5 100
END
    done
    grep -x "line - main 0 2 9000" 9000
    grep -x "target - main 0 3 g 100" 5
    run -1 grep "^line - main 0 2 " 5
}

@test "contexts move, and are cut where a call is gone" {
    run -0 match_typed <<'END'
line main:3 shifted 0 1 10
line main:3 shifted 0 2 10
line main:3 @ shifted:3 first 0 0 10
line main:3 @ shifted:7 mix 0 2 10
line main:3 @ shifted:7 mix 0 3 10
line main:3 @ shifted:7 @ mix:4 second 0 0 5
line main:4 old_name 0 2 7
line main:4 @ old_name:2 first 0 0 7
line main:4 @ old_name:6 third 0 0 7
line main:8 @ retired:3 @ mix:4 second 0 0 3
END
    assert_line "line main:3 @ shifted:5 first 0 0 10"
    assert_line "line main:3 @ shifted:8 @ mix:5 second 0 0 5"
    assert_line "line main:4 @ fresh_title:6 third 0 0 7"
    assert_line "line mix:5 second 0 0 3"
}

@test "namespaces, parameter types, template arguments and unique suffixes may change" {
    cp "$PROGRAMS/releases.cc" v1.cc
    cp "$PROGRAMS/releases.cc" v2.cc
    "$CLANGXX" "${LINE_FLAGS[@]}" v1.cc -o v1
    "$CLANGXX" "${LINE_FLAGS[@]}" -DNEW v2.cc -o v2
    uniform_profile v1 >old
    uniform_profile v2 | records | grep ^target >expected
    match -b v2 old | records >matched
    grep ^target matched | diff expected -
    # One instance of the template became two, each with half of the calls.
    assert_equal "$(grep -c '^head - _ZN7library4v2_06ReaderILi[12]EE4readEl 0 10$' matched)" 2
    emit --md5 old | ingest | match -b v2 | emit --md5 | ingest -b v2 | records >matched
    assert_equal "$(grep -c '^head - _ZN7library4v2_06ReaderILi[12]EE4readEl 0 10$' matched)" 2
}

@test "the parts of a split function also divide an inlinee that the new build has optimized away" {
    "$CLANGXX" "${LINE_FLAGS[@]}" -DNEW "$PROGRAMS/releases.cc" -o v2
    local old=_ZN7library2v16ReaderILi0EE4readEi
    run -0 records < <(tabs <<END | match -b v2
target - main 0 4 $old 30
target - main 0 5 $old 10
line - $old 0 2 40
line $old:2:inline _ZSt4moveIiEvv 0 1 40
END
    )
    assert_line --regexp '^line [^ ]*ReaderILi1E[^ ]*:2:inline _ZSt4moveIiEvv 0 1 30$'
    assert_line --regexp '^line [^ ]*ReaderILi2E[^ ]*:2:inline _ZSt4moveIiEvv 0 1 10$'
}

# exact_profile RELEASE line|probe: builds that release of moved-code.c, and counts all of its run.
exact_profile() {
    local flags=("${LINE_FLAGS[@]}")
    [[ $2 == line ]] || flags=("${PROBE_FLAGS[@]}")
    "$CLANG" "${flags[@]}" -fno-unroll-loops -DRELEASE="$1" -fuse-ld=lld -static -nostartfiles \
        "$PROGRAMS/moved-code.c" -o "v$1"
    "$(stepper)" -i 0 -o perf.data -- "./v$1"
    perf2ranges perf.data | symbolize -b "v$1" -o "v$1.stream"
}

# largest_count FUNCTION FILE
largest_count() {
    flatten "$2" | awk -v name="$1" '$1 == "line" && $3 == name && $6 > most { most = $6 }
        END { print most + 0 }'
}

@test "code that moved into new functions keeps its counts, and rewritten code its heat" {
    for kind in line probe; do
        for release in 1 2 3; do
            exact_profile $release $kind
        done
        for old in '' --old=v1; do
            match -b v2 $old --report report.tsv --tsv -o matched v1.stream
            overlap --threshold behavior=0.85 matched v2.stream
            (($(figure estimated | cut -d ' ' -f 1) >= 2))
            (($(largest_count extracted_loop matched) > 700))
            (($(largest_count extracted_step matched) > 250))
            records matched | awk '$1 == "target" && $6 == "never" && $7 > 30 { exit 1 }'
            match -b v3 $old -o matched v1.stream
            (($(largest_count run matched) > 700))
        done
        match -b v2 --no-estimates -o matched v1.stream
        assert_equal "$(largest_count extracted_loop matched)" 0
    done
}

@test "a call that was only seen on the stack lends its count to no other line" {
    run -0 match_typed <<'END'
line - shifted 0 3 9000
target - shifted 0 3 first 9000
line shifted:3 first 0 0 9000
END
    assert_equal "$(grep '^line - shifted' <<<"$output")" "line - shifted 0 5 9000"
}

@test "a function that lost its profile leaves the symbol list" {
    { uniform_profile "$(release old line)" && printf 'symbol\t%s\n' rewritten old_name cold; } |
        match -b "$(release new line)" | records | grep '^symbol ' >symbols
    assert_equal "$(xargs <symbols)" "symbol cold symbol fresh_title"
}

@test "a preliminary build without discriminators leaves the profile's alone" {
    {
        echo 'volatile int n; __attribute__((noinline)) void f(void) { n++; } int main(void) {'
        seq -f 'if (n == %g) f();' 100
        echo '}'
    } >old.c
    sed 1G old.c >new.c
    "$CLANG" -O1 -g -fdebug-info-for-profiling old.c -o old
    "$CLANG" -O1 -g new.c -o plain
    "$CLANG" -O1 -g -fdebug-info-for-profiling new.c -o final
    uniform_profile final | records | grep ^target >expected
    grep -q '^target - main 0 2\.[1-9]' expected
    uniform_profile old | match -b plain | records | grep ^target | diff expected -
}

@test "seeded changes to a real program's profile are undone" {
    flatten "$(fresh_fixture image.walks walk_image)" >fresh
    emit -f text -o fresh.txt fresh
    for seed in 1 2; do
        python3 "$PROGRAMS/age-profile.py" $seed <fresh >old
        emit -f text -o old.txt old
        match -b "$(workload image line)" old | emit -f text -o matched.txt
        run -0 "$TESTS/tools/accuracy" score old.txt fresh.txt
        assert_output --regexp '^0\.[0-7]'
        run -0 "$TESTS/tools/accuracy" score matched.txt fresh.txt
        assert_output --regexp '^(0\.9[5-9]|1)'
    done
}

@test "the order of records does not matter" {
    uniform_profile "$(release old line)" >old
    match -b "$(release new line)" old | records >expected
    sort -r old | match -b "$(release new line)" | records | diff expected -
}

# Prints clang's verdict on a profile for the new release.
clang_staleness() {
    release_source new | "$CLANG" -O2 -g -fpseudo-probe-for-profiling -fprofile-sample-use="$1" \
        -mllvm -report-profile-staleness -mllvm -salvage-unused-profile=false -c -x c - -o /dev/null 2>&1
}

@test "checksum figures are clang's, and clang finds nothing wrong after the repair" {
    ((LLVM_VERSION >= 19)) || lacking "clang counts otherwise before version 19"
    uniform_profile "$(release old probe)" >old
    emit -o old.prof old
    match -b "$(release new probe)" --report report.tsv --tsv old | emit -o new.prof
    read -r functions of samples total < <(figure checksum-mismatch)
    ((functions > 0))
    run -0 clang_staleness old.prof
    assert_line --partial "($functions/$of) of functions' profile are invalid and ($samples/$total)"
    run -0 clang_staleness new.prof
    assert_line --regexp "^\(0/[1-9][0-9]*\) of functions' profile are invalid"
    assert_line --regexp "^\(0/[1-9][0-9]*\) of callsites' profile are invalid"

    assert_equal "$(state shifted)" "repaired shifted"
    assert_equal "$(state rewritten)" "beyond-repair rewritten"
    run -0 records < <(ingest new.prof)
    refute_line --regexp '^function - rewritten '
}

# build_modules OUTPUT old|new FLAG...: the release in two files, so that main imports the rest.
build_modules() {
    release_source "$2" | sed 's/^#define CALLED.*/#define CALLED/; /^int main/,$d' >library.c
    {
        sed -n 's/^CALLED \(void [a-z_]*(unsigned n)\).*/\1;/p' library.c
        release_source "$2" | sed -n '/^int main/,$p'
    } >main.c
    local flags=(-w -O2 -g -fpseudo-probe-for-profiling -flto=thin -fuse-ld=lld "${@:3}")
    "$CLANG" "${flags[@]}" -c main.c library.c
    "$CLANG" "${flags[@]}" main.o library.o -o "$1"
}

@test "after a ThinLTO link, checksum figures are those of .llvm_stats" {
    ((LLVM_VERSION >= 19)) || lacking "clang counts otherwise before version 19"
    build_modules old old -Wl,-mllvm,-import-instr-limit=0 -Wl,--export-dynamic
    uniform_profile old >profile
    emit -o old.prof profile
    build_modules new new -fprofile-sample-use=old.prof -Wl,--export-dynamic -Wl,--save-temps \
        -mllvm -salvage-unused-profile=false -Wl,-mllvm,-salvage-unused-profile=false \
        -Wl,-mllvm,-persist-profile-staleness
    "llvm-dis-$LLVM_VERSION" <main.o.3.import.bc | grep 'define available_externally'
    match -b new --report report.tsv --tsv -o /dev/null profile
    "llvm-objcopy-$LLVM_VERSION" --dump-section .llvm_stats=stats new
    run -0 python3 -c '
import base64, collections
data, sums = open("stats", "rb").read(), collections.Counter()
while data:
    key, data = data[1 : 1 + data[0]].decode(), data[1 + data[0] :]
    value, data = data[1 : 1 + data[0]], data[1 + data[0] :]
    sums[key] += int(base64.b64decode(value))
print(*(sums[key] for key in
    ("NumStaleProfileFunc", "TotalProfiledFunc", "MismatchedFunctionSamples", "TotalFunctionSamples")))'
    assert_output "$(figure checksum-mismatch)"
    assert_output --regexp '^[1-9]'
}

@test "functions of other binaries pass, and are not stale" {
    tabs >profile <<'END'
line - untouched 0 2 50
target - untouched 0 2 first 50
line - __libc_start_main 0 9 400
target - __libc_start_main 0 9 deeper 400
line - deeper 0 1 100000
line - unheard_of 0 3 20
range other - 1 2 3
END
    match -b "$(release new line)" --report report.tsv --tsv profile | records >matched
    records profile >left
    sed '/^function/d' matched | same_as left
    assert_equal "$(figure stale)" "0 1 0 50"
    assert_equal "$(figure other-binaries)" "3 4 100420 100470"
}

@test "a parent that moved takes its inlinee's samples with it, in both forms of the report" {
    tabs >profile <<'END'
line - untouched 0 2 700
line - shifted 0 3 100
target - shifted 0 3 first 100
line shifted:7:inline mix 0 3 200
END
    run -0 match -b "$(release new line)" --report - -o matched profile
    assert_line --index 0 "30.0% of samples were stale; 0.0% are lost after matching."
    assert_line --regexp '^Call sites mismatched +2 of 2 +300 of 1000 +30.0%$'
    assert_line --regexp '^ 30.00% +0.00% +100 +2 +2 +2  repaired +shifted$'
    refute_output --partial untouched
    match -b "$(release new line)" --report report.tsv --tsv -o matched profile
    assert_equal "$(figure call-sites-recovered)" "2 2 300 300"
}

@test "a limit fails the build, writes the report and keeps the old output" {
    uniform_profile "$(release old line)" >old
    echo precious >out
    run --separate-stderr match -b "$(release new line)" --max-stale 20 --report report -o out old
    assert_refused "of the samples are stale, more than --max-stale 20 allows"
    grep -q "samples were stale" report
    run --separate-stderr match -b "$(release new line)" --max-lost 1 -o out old
    assert_refused "lost after matching, more than --max-lost 1 allows"
    assert_equal "$(cat out)" precious
    match -b "$(release new line)" --max-stale 90 --max-lost 30 -o out old
    match -b "$(release old line)" --max-stale 0 -o out old
}

@test "another program's profile, and the wrong binaries, are refused" {
    run --separate-stderr match -b "$(release new line)" "$(fresh_fixture image.walks walk_image)"
    assert_refused "the profile is of another program"
    uniform_profile "$(release old line)" >old
    run --separate-stderr match -b "$(workload image line)" old
    assert_refused "the profile is of another program"
    run --separate-stderr match -b "$(release new line)" --old "$(release new line)" old
    assert_refused "the profile was not taken from this binary"
    uniform_profile "$(release old probe)" >probes
    run --separate-stderr match -b "$(release new line)" probes
    assert_refused "build with -fpseudo-probe-for-profiling"
    strip -o stripped "$(release new line)"
    run --separate-stderr match -b stripped old
    assert_refused "no debug information"
    release_source new | "$CLANG" -O2 -gline-tables-only -x c - -o tables
    run --separate-stderr match -b tables old
    assert_refused "lacks the first lines of functions"
}

@test "other kinds of input name what is missing, and wrong usage has status 2" {
    run --separate-stderr match -b "$(release new line)" <<<"range app - 1 2 3"
    assert_refused "put symbolize"
    run --separate-stderr match -b "$(release new line)" <<<"counters f 1 2 3,4"
    assert_refused "instrumentation profile"
    run -2 --separate-stderr match </dev/null
    assert_diagnostic "give the new binary with -b"
    run -2 --separate-stderr match -b app --report - </dev/null
    assert_diagnostic "cannot go to the same place"
    touch out
    run -2 --separate-stderr match -b app --report ./out -o out </dev/null
    assert_diagnostic "cannot go to the same place"
}

@test "a function with 50,000 call sites is repaired" {
    # The first half calls one function throughout, so only the spacing of its lines tells them apart.
    python3 - <<'END'
import random
chance = random.Random(1)
with open("huge.c", "w") as source, open("old", "w") as old, open("expected", "w") as expected:
    print(*(f"void f{n}(void) {{}}" for n in range(100)), "int main(void) {", file=source)
    new_line = old_line = 0
    for call in range(50_000):
        gap = 1 + (chance.random() < 0.2)
        new_line += gap
        old_line += gap + (call % 1000 == 500)
        callee = f"f{chance.randrange(100) if call >= 25_000 else 0}"
        print("\n" * (gap - 1) + callee + "();", file=source)
        print("line - main 0", old_line, call + 1, "\ntarget - main 0", old_line, callee, call + 1, file=old)
        print("target - main 0", new_line, callee, call + 1, file=expected)
    print("}", file=source)
END
    "$CLANG" -g huge.c -o huge
    match -b huge old | records | grep ^target >matched
    wrong=$(sort expected | comm -23 - <(sort matched) | wc -l)
    ((wrong < 100))
}
