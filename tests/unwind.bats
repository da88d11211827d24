#!/usr/bin/env bats
# unwind, against the real call stacks of single-stepped programs and on typed samples.

load helpers

# subject NAME [FLAG...]: builds tests/programs/contexts/NAME.* as ./NAME and traces it.
subject() {
    local name=$1 compiler=$CLANG
    shift
    require "$CLANG" trace-stacks
    [[ $name != exceptions ]] || compiler=$CLANGXX
    "${SUBJECT_CC:-$compiler}" "${FLAGS[@]}" "$PROGRAMS/contexts/$name".c* "$@" -o "$name"
    trace-stacks "./$name" >"$name.trace"
}

# score NAME [OPTION...]: sets full, shorter, false and lost, in hundredths of a percent.
score() {
    local shares
    shares=$("$TESTS/tools/score-contexts" "$@" <"$1.trace")
    echo "$*: full, shorter, false, lost: $shares"
    read -r full shorter false lost < <(sed -E 's/\.//g; s/\<0+([0-9])/\1/g' <<<"$shares")
}

# assert_true_contexts LEAST_FULL_PERCENT
assert_true_contexts() {
    assert_equal "$lost" 0
    ((full + shorter >= 9900 && false <= 100 && full >= $1 * 100))
}

assert_beats_the_peer() {
    subject "$1"
    score "$1"
    assert_true_contexts "$2"
    local ours=$full
    require "$PROFGEN"
    score "$1" --peer "$PROFGEN"
    ((full > 0 && ours >= full))
}

setup() {
    common_setup
    FLAGS=("${PROBE_FLAGS[@]}" "${LINK_FLAGS[@]}")
}

@test "recursion gets its true contexts" {
    assert_beats_the_peer recursion 90
}

@test "tail calls get their true contexts" {
    assert_beats_the_peer tail_calls 90
}

@test "qsort callbacks get their true contexts" {
    assert_beats_the_peer callback 90
}

@test "exceptions get their true contexts" {
    assert_beats_the_peer exceptions 80
}

@test "longjmp gets its true contexts" {
    assert_beats_the_peer longjmp 70
}

@test "a stack that lags or leads its branches is joined where it fits" {
    subject tail_calls
    for lag in 3 1 -1; do
        score tail_calls --lag "$lag"
        assert_true_contexts 80
    done
}

@test "GCC's code, whose leaf functions have no frame, gets its true contexts" {
    FLAGS=(-O2 -fno-omit-frame-pointer -momit-leaf-frame-pointer)
    SUBJECT_CC=gcc subject tail_calls
    score tail_calls
    assert_true_contexts 80
}

@test "contexts cross into a library and back, if both are given or found" {
    FLAGS=("${COMMON_FLAGS[@]}" "-Wl,-z,now")
    "$CLANG" "${FLAGS[@]}" -DLIBRARY -shared -fPIC "$PROGRAMS/contexts/library.c" -o libvisit.so
    subject library "$PWD/libvisit.so"
    score library libvisit.so
    assert_true_contexts 90
    score library
    assert_true_contexts 90

    "$TESTS/tools/score-contexts" library libvisit.so --print-samples <library.trace |
        perf2ranges >samples
    unwind -b library -b libvisit.so samples | records >given
    grep -Eq '^range [^ ]*/library [^ ]*/library:0x\w+ @ [^ ]*/libvisit.so:0x\w+ @ ' given
    # The C library is found too where its debug information is installed, and lengthens contexts.
    unwind samples | records >found
    grep -Eq '^range [^ ]*/library .*/library:0x\w+ @ [^ ]*/libvisit.so:0x\w+ @ ' found
}

@test "AArch64 traces from qemu get their true contexts" {
    require aarch64-linux-gnu-gcc qemu-aarch64
    for name in recursion tail_calls; do
        aarch64-linux-gnu-gcc -O2 -static "$PROGRAMS/contexts/$name.c" -o "$name"
        "$TESTS/tools/trace-stacks-aarch64" "$name" >"$name.trace"
        score "$name"
        assert_true_contexts 80
    done
}

@test "without frame pointers it says so, and its contexts are still true" {
    subject tail_calls -fomit-frame-pointer -momit-leaf-frame-pointer
    score tail_calls
    assert_true_contexts 0
    "$TESTS/tools/score-contexts" tail_calls --print-samples <tail_calls.trace | perf2ranges >samples
    run --separate-stderr unwind -b tail_calls samples
    assert_success
    assert_diagnostic "stacks are useless because frame pointers were omitted"
    assert_diagnostic "-fno-omit-frame-pointer"
    assert_line --regexp $'^skipped\t.*\tstacks\tof code without frame pointers\t[0-9]+$'
}

without_contexts() {
    awk -F '\t' -v OFS='\t' '$1 == "range" || $1 == "branch" { $3 = "-"; print }' | records
}

@test "the counts are those of the same samples without stacks" {
    local data
    data=$(recording json probe stacks).data
    perf2ranges "$data" >samples
    run --separate-stderr unwind -b "$(workload json probe)" -o unwound samples
    assert_success
    assert_diagnostic
    perf2ranges --no-stacks "$data" >stackless
    (($(grep -c '^context' unwound) > 100))
    without_contexts <stackless >left
    without_contexts <unwound | same_as left
}

@test "any order or grouping of the samples gives the same counts, with or without -b" {
    perf2ranges "$(recording js probe stacks).data" >samples
    unwind samples | records >expected
    shuf --random-source=samples samples | unwind | records | diff expected -
    aggregate samples | unwind | records | diff expected -
    sed -n '/^binary/p; 0~2p' samples >even
    sed -n '/^binary/p; 1~2p' samples >odd
    { unwind --fragment even && unwind --fragment odd; } | records | diff expected -
    aggregate samples samples | unwind | records >left
    unwind samples samples | records | same_as left
}

@test "other records, and samples without branches, are passed on" {
    perf2ranges --no-stacks "$(recording js probe stacks).data" >input
    tabs <<<'sample /bin/app 1130,1200 - 3' >>input
    records input >left
    unwind -b "$(workload js probe)" input | records | same_as left
}

@test "a rebuilt binary is refused" {
    tabs >samples <<-'END'
		binary 0123456789abcdef /opt/image.probe
		sample 0123456789abcdef 1000 1010>1000 1
	END
    run --separate-stderr unwind -b "$(workload image probe)" -o out samples
    assert_refused "give the very build that was recorded"
    [[ ! -e out ]]
}

# The source shows the offset of each instruction.
typed_program() {
    [[ $(uname -m) == x86_64 ]] || skip "the program is for x86-64"
    cc -nostdlib -static -Wl,-Ttext=0x401000 "$PROGRAMS/contexts/typed.s" -o typed
}

# contexts_of STACK BRANCHES [OPTION...]: the sample's ranges, as "CONTEXT START END".
contexts_of() {
    printf 'sample\t%s,/lib/other.so\t%s\t%s\t1\n' "$PWD/typed" "$1" "$2" |
        unwind -b typed "${@:3}" | records | sed -n "s|$PWD/typed[ :]||g; s/^range \([^/].*\) 1$/\1/p"
}

@test "a caller that the stack misses comes from the branches, or from the code" {
    typed_program
    # At the entry of leaf, after a call from middle.
    run contexts_of 1200,1015 '1110>1200,1010>1100'
    assert_output "0x1010 1100 1110"
    # The same, from a recorder whose stacks miss nothing.
    run contexts_of 1200,1115,1015 '1110>1200,1010>1100'
    assert_output "0x1010 1100 1110"
    # At the return of leaf, whose call is older than the branches.
    run contexts_of 1221,1015 '1212>1220,1212>1210'
    assert_output "0x1010 @ 0x1110 1210 1212"
    # Its caller calls it from two places, so the code cannot tell.
    run contexts_of 1321,1415 '1312>1320,1312>1310'
    assert_output "- 1310 1312"
}

@test "an interrupt keeps the context of what it interrupted" {
    typed_program
    run contexts_of 1210,1115,1015 '1212>1210,1:5000>1204,1204>1:4000,1110>1200,1010>1100'
    assert_line "0x1010 @ 0x1110 1204 1212"
    assert_line "0x1010 1100 1110"
}

@test "a gap in the branches ends the context, and an unrelated stack is counted" {
    typed_program
    run contexts_of 1210,1115,1015 '1212>1210,1312>1310,1312>1310'
    assert_line "- 1310 1312"
    printf 'sample\t%s\t1310,1415\t1212>1210,1212>1210\t7\n' "$PWD/typed" >sample
    run piped 'unwind -b typed sample'
    assert_line --partial $'\tstacks\tthat do not fit their branches\t7'
    assert_line --partial $'\t-\t1210\t1212\t7'
}

@test "recursion is collapsed, and depth is limited on request" {
    typed_program
    local sample=("1210,1115,1125,1135,1125,1135,1135,1015" '1212>1210,1212>1210')
    run contexts_of "${sample[@]}"
    assert_output "0x1010 @ 0x1130 @ 0x1120 @ 0x1110 1210 1212"
    run contexts_of "${sample[@]}" --max-cycle 1
    assert_output "0x1010 @ 0x1130 @ 0x1120 @ 0x1130 @ 0x1120 @ 0x1110 1210 1212"
    run contexts_of "${sample[@]}" --max-depth 2
    assert_output "0x1120 @ 0x1110 1210 1212"
    # Three of the calls that are left lie in one function.
    run contexts_of "${sample[@]}" --max-recursion 3
    assert_output "0x1010 @ 0x1130 @ 0x1120 @ 0x1110 1210 1212"
    run contexts_of "${sample[@]}" --max-recursion 2
    assert_output "0x1120 @ 0x1110 1210 1212"
    run contexts_of "${sample[@]}" --max-recursion 1
    assert_output "0x1110 1210 1212"
}

@test "random and very long samples neither crash it nor lose a branch" {
    typed_program
    awk -v binary="$PWD/typed" '
        function place() { return rand() < 0.1 ? "?" : places[1 + int(rand() * count)] }
        BEGIN {
            srand(1)
            count = split("1000 1010 1015 1100 1110 1115 1120 1125 1130 1135 1141 1200 1210 1212 " \
                          "1213 1221 1300 1321 1410 1415 9999 1:10", places)
            for (sample = 0; sample < 2000; sample++) {
                size = sample ? 8 : 30000
                printf "sample\t%s,/lib/other.so\t%s", binary, place()
                for (i = 0; i < size; i++)
                    printf ",%s", sample ? place() : "1125"
                printf "\t"
                for (i = 0; i < size; i++)
                    printf "%s%s>%s", i ? "," : "", place(), place()
                print "\t1"
            }
        }' >samples
    unwind -b typed samples >unwound
    assert_equal "$(awk '$1 == "branch" { sum += $NF } END { print sum }' unwound)" $((1999 * 8 + 30000))
}
