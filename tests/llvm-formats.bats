# LLVM's sample formats, through ingest and emit.

load helpers

KINDS=(lines probes contexts probe-contexts)

random_profile() {
    python3 "$PROGRAMS/random-samples.py" "$@"
}

merge() {
    "$PROFDATA" merge --sample "$@"
}

# The summary and the flags of each section, but for one that llvm-profdata omits with MD5 names.
overview() {
    "$PROFDATA" show --sample --detailed-summary "$1" | grep -E '^(Total|Max|[0-9]+ blocks)'
    "$PROFDATA" show --sample --show-sec-info-only "$1" | sed -n 's/,uniq//; s/ - Offset.*Flags//p'
}

assert_same_overview() {
    overview "$1" >"$1.overview"
    overview "$2" | diff "$1.overview" -
}

@test "every kind of profile crosses to llvm-profdata and back with nothing lost" {
    require "$PROFDATA"
    for kind in "${KINDS[@]}"; do
        random_profile 1 "$kind" >in.txt
        merge --text in.txt -o expected.txt
        ingest in.txt | emit -f text | diff expected.txt -
        for option in "" --compress; do
            ingest in.txt | emit ${option:+"$option"} | merge --text - | diff expected.txt -
        done
        for option in --extbinary --compress-all-sections; do
            merge --extbinary "$option" in.txt -o theirs
            ingest < <(cat theirs) | emit -f text | diff expected.txt -
        done
    done
}

@test "MD5 names, the summary and the section flags are as llvm-profdata writes them" {
    require "$PROFDATA"
    for kind in "${KINDS[@]}"; do
        random_profile 2 "$kind" >in.txt
        merge --extbinary --use-md5 in.txt -o theirs
        ingest in.txt | emit --md5 -o ours
        merge --text theirs >left
        merge --text ours | same_as left
        assert_same_overview theirs ours
        ingest theirs | emit -o again
        assert_same_overview theirs again
        ingest theirs | records >left
        ingest again | records | same_as left
    done
}

@test "the plain, split and compact layouts are read" {
    require "$PROFDATA"
    random_profile 3 lines | sed 's/\.4294967295/.9/' >in.txt
    ingest in.txt | records >expected
    merge --binary in.txt -o plain
    ingest plain | records | diff expected -
    merge --extbinary --split-layout in.txt -o split
    ingest split | records | diff expected -
    require_llvm_14
    llvm-profdata-14 merge --sample --compbinary in.txt -o compact
    ingest in.txt | emit --md5 | ingest | records | grep -v ^flag >left
    ingest compact | records | same_as left
}

@test "the symbol list, the partial flag and vtables are kept" {
    require "$PROFDATA"
    printf 'main:9:1\n 1: 9 f:9\n 1: vtables _ZTV1A:4 _ZTV1B:5\n' >in.txt
    merge --text in.txt -o /dev/null || lacking "this LLVM has no vtable profiles"
    printf 'unused\nmain\n' >symbols
    merge --extbinary --extbinary-write-vtable-type-prof --gen-partial-profile \
        --prof-sym-list=symbols in.txt -o theirs
    ingest theirs | emit -o ours
    assert_same_overview theirs ours
    merge --text ours | diff -b in.txt -
    run -0 "$PROFDATA" show --sample --show-prof-sym-list ours
    assert_line unused
    run -0 --separate-stderr piped 'ingest ours | emit -f text'
    assert_output "$(<in.txt)"
    assert_diagnostic "no place for the symbol list"
    assert_diagnostic "cannot mark a profile as partial"
}

@test "clang applies every format" {
    require "$CLANG"
    printf 'hot:9000:41\n 2: 41\n 4: 1000\n 5: 1000\n 6: 875\n 8: 125\n 9: 41\n' >plain.txt
    sed 's/^hot/[hot]/' plain.txt >contexts.txt
    for input in plain.txt contexts.txt; do
        for options in "-f text" "-f extbinary" --compress --md5; do
            piped "ingest $input | emit $options -o profile"
            run -0 "$CLANG" -O1 -g -S -emit-llvm -o - -fprofile-sample-use=profile \
                "$PROGRAMS/branches.c"
            assert_output --regexp '"function_entry_count", i64 4[12]'
            assert_output --regexp '"branch_weights", i32 (12[56], i32 87[56]|87[56], i32 12[56])'
        done
    done
}

@test "clang finds a static function's unique name among MD5 names" {
    require "$CLANG"
    compile=("$CLANG" -O1 -g -fno-inline -funique-internal-linkage-names -S -emit-llvm -o -
        "$PROGRAMS/branches.c")
    name=$("${compile[@]}" | sed -n 's/^define.*@\(_ZL6triple[^(]*\).*/\1/p')
    printf '%s:77:77\n 2: 77\n' "$name" | ingest | emit --md5 | ingest | emit -o profile
    run -0 "${compile[@]}" -fprofile-sample-use=profile
    assert_output --regexp '"function_entry_count", i64 7[78]'
}

@test "the order of the records does not change the bytes" {
    for kind in probes contexts; do
        random_profile 4 "$kind" | ingest >stream
        for options in "-f text" "-f extbinary" --md5; do
            piped "emit $options stream" >left
            piped "shuf --random-source=stream stream | emit $options" | same_as left
        done
    done
}

@test "a hashed name and its plain name are one function" {
    printf 'main:10:1\n 1: 5 f:5\n 2: g:5\n  1: 5\n' >in.txt
    ingest in.txt | emit --md5 -o hashed
    run -0 piped 'ingest hashed in.txt | emit -f text'
    assert_output $'main:20:2\n 1: 10 f:10\n 2: g:10\n  1: 10'
}

@test "hashed names survive text, ours and llvm-profdata's" {
    require "$PROFDATA"
    random_profile 5 probes | ingest | emit --md5 -o hashed
    ingest hashed | records | grep -v unique-names >expected
    run -0 --separate-stderr piped 'ingest hashed | emit -f text -o ours.txt'
    assert_diagnostic "restore them with ingest -b BINARY"
    ingest ours.txt | records | diff expected -
    merge --text hashed | ingest | records | diff expected -
}

@test "a binary restores names: inlined ones, imported ones, and those with suffixes" {
    cat >app.c <<'END'
int puts(const char *);
static inline __attribute__((always_inline)) int inlined(void) { return puts("x") + 1; }
int promoted(void) __asm__("local.__uniq.7.llvm.123");
int promoted(void) { return inlined(); }
int main(void) { return promoted(); }
END
    cc -O1 -g app.c -o app
    printf 'local.__uniq.7:9:1\n 0: inlined:9\n  0: 9 puts:9\nmain:1:0\n 0: 1\n' >in.txt
    ingest in.txt | emit --md5 -o hashed
    run -0 --separate-stderr piped 'ingest -b app hashed | emit -f text'
    assert_output "$(<in.txt)"
    assert_diagnostic
    run -0 --separate-stderr ingest -b app <<<$'md5:0000000000000001:1:1'
    assert_diagnostic "1 names stay hashed"
}

@test "line ends, blank lines, comments and a byte-order mark change nothing" {
    random_profile 6 probes >clean.txt
    ingest clean.txt >expected
    emit expected >expected.prof
    for edit in 's/$/\r/' '1s/^/\xef\xbb\xbf/' 'G;1s/^/\n/' 's/$/ /' '1s/^/# note\n/'; do
        sed "$edit" clean.txt | ingest | cmp expected -
        sed "$edit" expected | emit | cmp expected.prof -
    done
    run -0 --separate-stderr ingest < <(head -c -1 clean.txt)
    assert_output "$(<expected)"
    assert_diagnostic "may have been cut"
}

@test "bad text is located and explained" {
    while IFS='|' read -r line message; do
        printf 'main:1:1\n%b\n' "$line" >bad.txt
        run --separate-stderr ingest bad.txt
        assert_refused "bad.txt:2: $message"
        refute_output --partial '~end'
    done <<'END'
\t1: 5|indented with a tab
   1: 5|indented by 3
 1: many|invalid count "many"
 1: 18446744073709551616|invalid count
 65536: 1|invalid location
 1: 5 callee|expected NAME:COUNT
 !Colour: 1|unknown metadata
f:1|expected NAME:TOTAL:HEAD
END
}

@test "files that are no profile are named for what they are" {
    run --separate-stderr ingest /dev/null
    assert_refused "no input"
    run --separate-stderr ingest /bin/sh
    assert_refused "this is a program"
    run --separate-stderr ingest <<<"PERFILE2"
    assert_refused "this is a perf recording"
    run --separate-stderr ingest <<<"some words"
    assert_refused "stdin:1: not a profile in any known format"
}

@test "a cut binary file is refused" {
    require "$PROFDATA"
    printf 'a:1:1\n 1: 1\nb:1:1\n 1: 1\n' >in.txt
    ingest in.txt | emit -o extbinary
    ingest in.txt | emit --compress -o compressed
    merge --binary in.txt -o plain
    for file in extbinary compressed plain; do
        # The second of these is the size of one function in the plain layout.
        for lost in 1 9 60; do
            run --separate-stderr ingest < <(head -c "-$lost" "$file")
            assert_refused "stdin: offset"
        done
    done
}

@test "text that llvm-profdata takes leniently reads alike" {
    printf '[top:2 @ leaf]:90:9\n 1: 90\n !CFGChecksum: 77\n  !Attributes: 2\n' >deep
    printf '[top:2 @ middle @ leaf]:90:9\n 1: 90\n' >bare
    for file in deep bare; do
        "$PROFDATA" merge --sample --text $file -o expected
        ingest $file | emit -o ours
        "$PROFDATA" merge --sample --text ours | same_as expected
    done
}

@test "text that is cut inside its last line's indentation gets a warning" {
    run -0 --separate-stderr ingest <(printf 'f:9:1\n 1: g:9\n  2: 9\n ')
    assert_diagnostic "may have been cut"
}

@test "the deepest context that a stream may hold goes through both formats" {
    seq 16384 | awk '{ printf "context\t#%d\t%s\tf%d:1\n", $1, ($1 > 1 ? "#" ($1 - 1) : "-"), $1 % 50 }' >in
    printf 'line\t#16384\tleaf\t0\t1\t5\n' >>in
    records in >expected
    for format in extbinary text; do
        emit -f $format in | ingest | records | grep '^line' | same_as expected
    done
}

@test "the layouts of later LLVM releases are refused with a remedy" {
    echo 'line - f 0 1 5' | emit --md5 -o good
    # The version follows nine bytes of magic, and the name table is the second section.
    for change in '9 \x68' '62 \x0b'; do
        cp good later
        printf '%b' "${change#* }" | dd of=later bs=1 seek="${change% *}" conv=notrunc status=none
        run --separate-stderr ingest later
        assert_refused "convert it with the llvm-profdata that wrote it"
    done
    echo 'counters f 1 1 5' | emit -o later
    printf '\x0e' | dd of=later bs=1 seek=8 conv=notrunc status=none
    run --separate-stderr ingest later
    assert_refused "has version 14, but only 7 to 13 are known; convert it with"
}

@test "every filter that reads a profile takes a compiler's file as it takes its stream" {
    printf '%s\n' 'main:300:1' ' 1: 100 f:100' ' 2: g:200' '  1: 200' 'f:50:100' ' 0: 50' >text
    ingest text | emit -o extbinary
    ingest text | emit -f gcc -o gcc
    printf '%s\n' '[main:1 @ f]:50:100' ' 0: 50' '[main]:100:1' ' 1: 100 f:100' >contexts
    for file in text extbinary gcc contexts; do
        ingest $file >stream
        for command in flatten aggregate 'aggregate --normalize -w 2' preinline 'emit -f text'; do
            $command stream >expected
            $command $file | same_as expected
            $command < <(cat $file) | same_as expected
        done
    done
    aggregate <(ingest text) <(ingest gcc) stream >expected
    aggregate text gcc stream | same_as expected
    head -c 100 extbinary >short
    run --separate-stderr flatten short
    assert_refused 'short: '
}
