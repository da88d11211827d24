# Instrumentation profiles through ingest, aggregate and emit.

load helpers
load instr

setup() {
    common_setup
    require "$PROFDATA" "$CLANG" python3
}

# The summary is stored in the file, and clang takes its thresholds from there.
summary_of() {
    "$PROFDATA" show --detailed-summary --binary-ids "$@"
}

in_order() {
    printf '%s\n' "$@" | records
}

@test "random profiles come back from both forms as llvm-profdata writes them" {
    random_profile instr 1 1 400 >typed
    as_peer_text typed >expected
    "$PROFDATA" merge --keep-vtable-symbols typed -o theirs
    ingest typed | emit -o ours
    as_peer_text ours | same_as expected
    summary_of theirs >left
    summary_of ours | same_as left
    ingested expected >left
    ingest expected | emit -f text | ingested | same_as left
    ingest <(cat theirs) | shuf --random-source=typed | emit -f text | same_as expected
}

@test "a real profile keeps its calls, sizes, vtables and binary id" {
    profile=$(value_profiles).1
    run -0 ingested "$profile"
    assert_line --regexp '^icall _Z7measureRK5Shapel [0-9]+ 0 _ZNK6Square4areaEl 78$'
    assert_line --regexp '^vptr _Z7measureRK5Shapel [0-9]+ 0 _ZTV6Square 78$'
    assert_line --regexp '^memop _Z7measureRK5Shapel [0-9]+ 0 8 90$'
    assert_line --regexp '^icall main [0-9]+ 0 md5:0000000000000000 1$'
    ingest "$profile" | emit -f profdata | cat >ours
    as_peer_text "$profile" >left
    as_peer_text ours | same_as left
    summary_of "$profile" >left
    summary_of ours | same_as left
    run -0 --separate-stderr piped "ingest ours | emit -f text"
    assert_diagnostic "left out the binary ids"
}

@test "merging gives llvm-profdata's sums, in any order and grouping" {
    profiles=$(value_profiles)
    ingest "$profiles".[12] | aggregate | emit -o ours
    as_peer_text "$profiles".[12] >left
    as_peer_text ours | same_as left
    for run in 1 2 3; do
        random_profile instr 4 "$run" | ingest -o "$run"
    done
    emit 1 2 3 -o direct 2>/dev/null
    aggregate 3 1 | aggregate 2 - | emit -o grouped 2>/dev/null
    sort -r 1 2 3 | emit -o reversed 2>/dev/null
    cmp direct grouped
    cmp direct reversed
    printf 'counters f %s 1 1\n' 0 1 10 100 19 2 18446744073709551615 | aggregate -o 4
    aggregate 1 2 3 4 >left
    LC_ALL=C sort 1 2 3 4 | aggregate --sorted | same_as left
}

@test "every version is read back by us and llvm-profdata, and says what it cannot hold" {
    stream_file in 'flag ir' 'counters f 1 2 5,6' 'icall f 1 1 g 4' 'counters g 2 1 9'
    stream_file newer 'bitmap g 2 2 1,255' 'vptr f 1 0 _ZTV1A 4' 'binary 0123456789 -'
    for version in 7 8 9 10 11 12 13; do
        emit --profdata-version "$version" in -o out
        assert_equal "$(od -An -j8 -N1 -tu1 out | xargs)" "$version"
        emit -f text in >left
        as_peer_text out | same_as left
        emit --profdata-version "$version" in newer -o out 2>messages
        ingest out | records >back
        for part in 'bitmap 11' 'vptr 12' 'binary 9'; do
            read -r type since <<<"$part"
            assert_equal "$(grep -c "^$type" back)" $((version >= since))
            assert_equal "$(grep -c "left out .* need version $since" messages)" $((version < since))
        done
    done
}

@test "LLVM 14 reads version 7 and its marks, and we read its files" {
    require_llvm_14
    stream_file in 'counters f 1 2 5,6' 'mark hot 1 2 hot' 'mark warm 1 2 warm'
    run -0 --separate-stderr emit --profdata-version 7 in -o ours
    assert_diagnostic "left out 1 functions marked warm"
    run -0 llvm-profdata-14 show --all-functions --counts ours
    assert_line --partial "Block counts: [18446744073709551615, 18446744073709551615]"
    llvm-profdata-14 merge ours -o theirs
    run -0 ingested theirs
    assert_output "$(in_order 'flag ir' 'counters f 1 2 5,6' 'counters hot 1 2 0,0' 'mark hot 1 2 hot')"
}

@test "clang uses a front-end profile of an older clang, which llvm-profdata's merge spoils" {
    cp "$PROGRAMS/two-jobs.c" .
    "$CLANG" -fprofile-instr-generate two-jobs.c -o app
    train new ./app sum 10
    ingest new | emit -o ours
    "$CLANG" -Werror -fprofile-instr-use=ours -c two-jobs.c
    # What clang 14 recorded for the same run.
    printf '%s\n' main 13893672461132522151 4 1 0 1 10 | ingest | emit -o ours
    "$CLANG" -Werror -fprofile-instr-use=ours -c two-jobs.c
}

@test "context-sensitive records keep their own summary" {
    "$CLANG" -O2 -fprofile-generate "$PROGRAMS/two-jobs.c" -o app
    train first ./app scramble 100
    "$CLANG" -O2 -fprofile-use=first -fcs-profile-generate "$PROGRAMS/two-jobs.c" -o app
    train second ./app scramble 7000
    "$PROFDATA" merge first second -o theirs
    ingest first second | aggregate | emit -o ours
    as_peer_text theirs >left
    as_peer_text ours | same_as left
    summary_of theirs >left
    summary_of ours | same_as left
    summary_of --showcs theirs >left
    summary_of --showcs ours | same_as left
    ingested theirs >left
    ingested ours | same_as left
    "$CLANG" -Werror -O2 -fprofile-use=ours -c "$PROGRAMS/two-jobs.c"
}

@test "every flag of the text form survives both forms" {
    for flags in :fe :csir ':ir :entry_first' ':ir :instrument_loop_entries' \
        ':ir :single_byte_coverage' ':IR :entry_first :not_entry_first'; do
        tr ' ' '\n' <<<"$flags f 0x1F 1 3" >typed
        ingest typed | emit -o ours
        as_peer_text typed >left
        as_peer_text ours | same_as left
        as_peer_text typed >left
        ingest ours | emit -f text | same_as left
    done
}

@test "profiles whose counters count different things are not merged" {
    printf '%s\n' :ir f 1 1 3 >plain
    printf '%s\n' :ir :entry_first f 1 1 3 >entry
    printf '%s\n' f 1 1 3 >front
    run --separate-stderr piped "ingest plain entry | aggregate | emit -o out"
    assert_refused "cannot combine ir and ir+entry-first profiles"
    run --separate-stderr piped "ingest front plain | emit -o out"
    assert_refused "cannot combine front-end and ir profiles"
    assert [ ! -e out ]
}

@test "a pseudo-count is a mark, which outranks counts and stays out of the summary" {
    printf '%s\n' :ir f 1 2 18446744073709551614 4 g 1 1 10 >warm
    printf '%s\n' :ir f 1 2 18446744073709551615 0 >hot
    printf '%s\n' :ir f 1 2 7 1 >counted
    run -0 ingested warm
    assert_output "$(in_order 'flag ir' 'counters f 1 2 0,4' 'mark f 1 2 warm' 'counters g 1 1 10')"
    ingest warm counted | aggregate | emit -o out
    assert_equal "$(as_peer_text out | grep -v '^#' | xargs)" ":ir f 1 2 18446744073709551614 5 g 1 1 10"
    run -0 "$PROFDATA" show out
    assert_line "Total count: 10"
    run -0 piped "ingest hot warm hot | aggregate | emit -f text | grep -v '^#' | xargs"
    assert_output ":ir f 1 2 18446744073709551615 4 g 1 1 10"
}

@test "a sum that overflows does not turn into a mark" {
    stream_file in 'counters f 1 1 18446744073709551000' 'counters f 1 1 999999'
    run -0 ingested <(emit in)
    assert_output "$(in_order 'flag ir' 'counters f 1 1 18446744073709551613')"
}

@test "of several sizes under one hash the heaviest stays, and all hashes stay" {
    stream_file in 'counters f 1 2 1,1' 'counters f 1 3 5,5,5' 'counters f 2 1 4' 'icall g 1 0 f 3'
    run -0 --separate-stderr emit in -o out
    assert_equal "$(ingested out)" "$(in_order 'flag ir' 'counters f 1 3 5,5,5' 'counters f 2 1 4')"
    assert_diagnostic "left out 1 lighter versions of functions that have one hash"
    assert_diagnostic 'have no "counters" record, such as g'
}

@test "a site keeps its 255 most frequent values" {
    { echo 'counters f 1 1 1' && seq 300 | sed 's/.*/memop f 1 0 & &/'; } >in
    run -0 --separate-stderr emit in -o out
    assert_diagnostic "left out 45 rare values"
    assert_equal "$(as_peer_text out | grep '^[0-9].*:' | sed -n '1p;$p' | xargs)" "300:300 46:46"
}

@test "sections that a stream cannot carry are named" {
    printf '%s\n' :ir :temporal_prof_traces 1 1 1 f,g, f 1 1 3 >typed
    "$PROFDATA" merge typed -o indexed
    for file in typed indexed; do
        run -0 --separate-stderr ingest "$file"
        assert_line "$(tabs <<<'counters f 1 1 3')"
        assert_diagnostic "$file: left out the temporal profile traces"
    done
    printf '\x41' | dd of=indexed bs=1 seek=15 conv=notrunc status=none
    run -0 --separate-stderr ingest indexed
    assert_diagnostic "left out the memory profile"
}

@test "a raw profile gets the command that converts it" {
    run --separate-stderr ingest "$(value_profiles).1.raw"
    assert_refused "llvm-profdata merge"
}

@test "text as editors save it reads the same" {
    random_profile instr 5 1 20 >plain
    ingest plain >expected
    { printf '\xef\xbb\xbf# note\r\n\r\n' && sed 's/^:ir/:IR/; s/^/ /; s/$/ \r/' plain; } >edited
    ingest edited | same_as expected
    aggregate expected expected >left
    cat plain plain | ingest | aggregate | same_as left
    run -0 --separate-stderr ingest <(printf ':ir\nf\n1\n1\n12')
    assert_diagnostic "5: the last line has no line end"
    # shellcheck disable=SC2016 # A Swift name.
    printf '%s\n' :ir f 1 1 3 '$s4main1fyyF' 1 1 4 | ingest | grep -F '$s4main1fyyF'
}

@test "bad text is refused with its line" {
    while IFS='|' read -r items message; do
        tr ' ' '\n' <<<"$items" >bad
        run --separate-stderr ingest bad
        assert_refused "bad:$message"
        refute_output --partial "~end"
    done <<'END'
:ir f 1 2 3|5: the file ends where a counter should follow
:ir f 1 2 3 x|6: expected a counter, found "x"
:ir f 1 0|4: expected the number of counters from 1 to
:ir f 1 1 3 $1 0x100|7: expected a bitmap byte from 0 to 255
:ir f 1 1 3 1 7|7: expected a value kind from 0 to 2
:ir f 1 1 3 1 1 1 1 big:3|10: expected SIZE:COUNT
:what f 1 1 3|1: expected a flag such as :ir
END
}

@test "a cut or damaged indexed file never crashes, and a cut one is refused" {
    random_profile instr 6 1 12 | ingest | emit -o whole
    python3 - <<'END'
import random, subprocess
random.seed(1)
whole = open("whole", "rb").read()
for turn in range(60):
    at = random.randrange(8, len(whole))
    cut = turn % 3 == 0
    data = whole[:at] if cut else whole[:at] + random.randbytes(1) + whole[at + 1 :]
    open("bad", "wb").write(data)
    result = subprocess.run(["ingest", "bad"], capture_output=True, timeout=20)
    assert result.returncode == 1 or (result.returncode == 0 and not cut), (at, result)
    assert result.returncode == 0 or result.stderr.startswith(b"ingest: bad: "), (at, result)
END
    printf '\x0e' | dd of=whole bs=1 seek=8 conv=notrunc status=none
    run --separate-stderr ingest whole
    assert_refused "version 14, but only 7 to 13 are known"
}

@test "emit refuses what a file cannot hold" {
    while IFS='|' read -r options record message; do
        run --separate-stderr piped "echo '$record' | emit $options -o out"
        assert_refused "$message"
        assert [ ! -e out ]
    done <<'END'
|counters md5:0123456789abcdef 1 1 3|name is only a hash
-f text|counters \x23f 1 1 3|cannot be read back from the text form
-f extbinary|counters f 1 1 3|use -f profdata or -f text
-f profdata|line - f 0 1 3|profdata holds only instrumentation profiles
|mark f 1 99999999999 hot|stdin:1: invalid SIZE
|sites f 1 3 1|stdin:1: invalid KIND
|icall f 1 65535 g 1|stdin:1: invalid SITE
END
}

@test "a saturated counter beside a mark stays saturated" {
    printf '%s\n' busy 7 3 18446744073709551615 5 18446744073709551615 | ingest | emit -o out
    assert_equal "$(as_peer_text out | grep -v '^#' | xargs)" "busy 7 3 18446744073709551615 5 18446744073709551613"
}
