#!/usr/bin/env bats
# perf2ranges on the text of perf script.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

MMAP='PERF_RECORD_MMAP2 1/1: [0x401000(0x1000) @ 0x1000 08:01 12 0]: r-xp /app'
BRANCHES='0x401050/0x401020/P/-/-/0  0x401010/0x401040/P/-/-/0'
LOOP_RECORDS='branch /app - 1010 - 1040 1
branch /app - 1050 - 1020 1
range /app - 1040 1050 1
samples /app 1'

converted() {
    perf2ranges "$@" | records | sed '/^binary /d' | LC_ALL=C sort
}

# convert LINE...
convert() {
    printf '%s\n' "$@" >perf.txt
    run --separate-stderr converted perf.txt
}

# assert_same_as_data RECORDING [OPTION OF PERF SCRIPT...]
assert_same_as_data() {
    perf script -f --show-mmap-events -i "$@" >perf.txt
    converted perf.txt >from-text
    converted "$1" | diff - from-text
}

@test "perf2ranges reads the reference recorder's text and perf.data alike" {
    for kind in "" stacks; do
        recorded=$(recording image line $kind)
        converted "$recorded.txt" >from-text
        converted "$recorded.data" | diff - from-text
        grep -Eq '^(range|sample) ' from-text
    done
}

@test "perf2ranges reads any choice of perf script's fields" {
    require perf
    "$TESTS/tools/make-perf-data" >perf.data <<EOF
event cycles:u fields=ip,tid,time,addr,cpu,period,branch_stack
comm 12345 'cc 1 add'
mmap 12345 401000 1000 1000 '/my app'
mmap 12345 7f0000001000 1000 0 /lib.so id=aabbccdd
fork 12345/12346 12345
sample 12345/12346 401030 branches=7f0000001050>401020,401010>7f0000001040,401002>401008
sample 12345 7f0000001040 branches=401010>7f0000001040
EOF
    for fields in ip pid,ip comm,tid,ip,sym,dso pid,tid,cpu,time,period,event,ip addr,ip \
        time,period,ip comm,period,event,ip,sym,symoff; do
        assert_same_as_data perf.data -F "$fields,brstack"
    done
    assert_same_as_data perf.data --header --show-task-events -F +brstack
    run perf2ranges --list --pid 12345 --comm 'cc 1 add' --event cycles perf.txt
    assert_output $'1\taabbccdd\t/lib.so\n1\t-\t/my app'
}

@test "perf2ranges reads perf script's samples without branches, with or without stacks" {
    require perf
    for chain in "" ,callchain; do
        "$TESTS/tools/make-perf-data" >perf.data <<EOF
event cycles fields=ip,tid,time,period$chain
comm 12345 app
mmap 12345 555555401000 1000 1000 /app
sample 12345 555555401030 stack=555555401030,555555401105
sample 12345 555555401234 stack=555555401234
EOF
        for fields in ip pid,ip period,ip comm,pid,ip ip,sym,dso +symoff; do
            assert_same_as_data perf.data -F "$fields"
        done
    done
}

@test "perf2ranges places call chains that are file offsets, with or without file names" {
    local lib='PERF_RECORD_MMAP2 1/1: [0x7f0000001000(0x2000) @ 0x1000 08:01 13 0]: r-xp /lib.so'
    local branches=' 0x401200/0x7f0000001010/P/-/-/0 0x401400/0x401105/P/-/-/0'
    local expected='sample /lib.so,/app 1010,1:1205,1:1105,2800 1:1200>1010,1:1400>1:1105 1'
    convert "$MMAP" "$lib" $'\t7f0000001010' $'\t401205' $'\t401105' $'\t7f0000002800' "$branches"
    assert_line "$expected"
    convert "$MMAP" "$lib" $'\t1010' $'\t1205' $'\t1105' $'\t2800' "$branches"
    assert_line "$expected"
    assert_diagnostic
    convert "$MMAP" "$lib" $'\t1010 f (/lib.so)' $'\t1205 g (inlined)' $'\t1205 h (/app)' \
        $'\t1105 main (/app)' '  main.c:12' $'\t2800 start (/lib.so)' "$branches"
    assert_line "$expected"
    convert "$MMAP" "$lib" $'\t1010' $'\t1205'
    assert_diagnostic "the binary of 1 samples is a guess"
}

@test "perf2ranges takes llvm-profgen's forms: no address, repeat counts, frames after spaces" {
    convert "$MMAP" " 0x401050/0x401020 0x401010/0x401040"
    assert_output "$LOOP_RECORDS"
    convert "$MMAP" 70000 "  401030 $BRANCHES" "  401030 $BRANCHES"
    assert_line "range /app - 1040 1050 70001"
    convert "$MMAP" 3 "    401030" "    401105" " $BRANCHES"
    assert_line "sample /app 1030,1105 1050>1020,1010>1040 3"
}

@test "perf2ranges saturates counts" {
    convert "$MMAP" 18446744073709551615 " $BRANCHES" 2 " $BRANCHES"
    assert_line "range /app - 1040 1050 18446744073709551615"
    assert_line "samples /app 18446744073709551615"
}

@test "perf2ranges keeps the addresses of text without mappings" {
    convert "  401030 $BRANCHES"
    assert_line "range [absolute] - 401040 401050 1"
    assert_diagnostic "--show-mmap-events"
    run --separate-stderr perf2ranges --list perf.txt
    assert_output $'1\t-\t[unknown]'
}

@test "perf2ranges serves samples without a pid from every process's executable mappings" {
    convert "$MMAP" 'PERF_RECORD_MMAP 2/2: [0x801000(0x1000) @ 0x1000]: x /app' \
        'PERF_RECORD_MMAP2 1/1: [0x401000(0x1000) @ 0 08:01 12 0]: r--p /app' \
        " $BRANCHES" " ${BRANCHES//0x4/0x8}"
    assert_line "range /app - 1040 1050 2"
    assert_diagnostic

    convert "$MMAP" 'PERF_RECORD_MMAP 2/2: [0x401000(0x1000) @ 0]: x /other' " $BRANCHES"
    assert_diagnostic "processes map different code at one address"
    run --separate-stderr converted --pid 1 perf.txt
    assert_output "$LOOP_RECORDS"
    assert_diagnostic
}

@test "perf2ranges reads text with CRLF, blank lines, comments, capitals or a byte-order mark" {
    local line="          401030 $BRANCHES"
    for text in "$MMAP\r\n$line\r\n" "\xef\xbb\xbf$MMAP\n\n \n$line\n\n" "$MMAP\r$line\r" \
        "# ========\n# cmdline : perf record\n$MMAP\n${line^^}\n" "$MMAP\n401030\t${BRANCHES/  /\\t}\n"; do
        run --separate-stderr converted <(printf '%b' "$text")
        assert_output "$LOOP_RECORDS"
        assert_diagnostic
    done
}

@test "perf2ranges reads addresses of every length, up to the end of the line" {
    local digits=fedcba9876543210
    for length in {1..16}; do
        echo " 0x${digits:0:length}/0x${digits:0:length}"
    done >perf.txt
    run --separate-stderr converted perf.txt
    for length in {1..16}; do
        assert_line "branch [absolute] - ${digits:0:length} - ${digits:0:length} 1"
    done
}

@test "perf2ranges names a malformed line, counts it and goes on" {
    convert "$MMAP" "Warning: something" "  401030 $BRANCHES 0x401000/0x11112222333344445 0x1/0x2"
    assert_success
    assert_line "range /app - 1040 1050 1"
    assert_line "skipped [unknown] lines that are not perf script output 1"
    assert_line "skipped [unknown] samples cut short at a malformed branch entry 1"
    assert_diagnostic "perf.txt:2: not a line of perf script"
    assert_diagnostic "perf.txt:3: a branch entry is not 0xFROM/0xTO"
    convert "$MMAP" "  401030 0x40what/0x401000 $BRANCHES"
    refute_line --partial "range"
    assert_diagnostic "perf.txt:2: a branch entry is not 0xFROM/0xTO"
}

@test "perf2ranges refuses text in which many samples are damaged" {
    # text WHOLE DAMAGED [ENDING]
    text() {
        echo "$MMAP"
        seq -f "%g $BRANCHES" 401001 $((401000 + $1))
        seq -f "%g $BRANCHES ${3-0x4010}" 401001 $((401000 + $2))
    }
    run -0 perf2ranges <(text 1 10)
    run -0 perf2ranges <(text 1089 11)
    run -0 perf2ranges <(text 1 11 N/A)
    run -0 perf2ranges --fragment <(text 1088 11)
    run --separate-stderr perf2ranges <(text 1088 11)
    assert_refused "11 of 1099 samples have a damaged branch entry"
    refute_output --partial "~end"
}

@test "perf2ranges tells a cut last line from one that only lacks its line end" {
    local long
    long=$(printf " $BRANCHES %.0s" {1..8})
    for last in "${long:0:12}" "${long:0:22}" "${long:0:54}"; do
        printf '%s\n%s\n%s' "$MMAP" "$long" "$last" >perf.txt
        run --separate-stderr perf2ranges perf.txt
        assert_refused "perf.txt:3: the last line is unfinished"
    done
    run converted --fragment perf.txt
    assert_line "range /app - 1040 1050 9"
    run converted <(printf '%s\n%s' "$MMAP" " $BRANCHES")
    assert_output "$LOOP_RECORDS"
    run converted <(printf '%s\n  401000\n  401000' "$MMAP")
    assert_line "ip /app - 1000 2"
    run --separate-stderr converted <(printf '%s\n  401000\n  401' "$MMAP")
    assert_refused "the last line is unfinished"
    convert "$MMAP" $'\t401030' " $BRANCHES" $'\t401030'
    assert_refused "perf.txt:4: the last stack has no branches"
}

@test "perf2ranges refuses text that is damaged or something else" {
    convert "${MMAP/0x1000/what}" " $BRANCHES"
    assert_refused "perf.txt:1: a malformed event"
    convert "  401030 main+0x10/f+0x0/P/-/-/0"
    assert_refused "the branches are not given as addresses"
    convert "Dear reader," "this is a letter."
    assert_refused "there are no samples"
}

@test "perf2ranges reads the flags of branch entries in text" {
    for case in 'P/-/-/0/COND/SPEC_WRONG_PATH that ran only speculatively' \
        'PN/-/-/0/COND/- that were not taken'; do
        printf '%s\n' "$MMAP" " 401030 ${BRANCHES/  / 0x401044/0x401800/${case%% *} }" >perf.txt
        run -0 converted perf.txt
        assert_output "$LOOP_RECORDS"$'\n'"skipped /app branches ${case#* } 1"
    done
    printf '%s\n' "$MMAP" " 401030 ${BRANCHES//-\/-\/0/X/-/0/COND/SPEC_CORRECT_PATH}" >perf.txt
    run -0 converted perf.txt
    assert_output "$LOOP_RECORDS"
    printf '%s\n' "$MMAP" " 401030 $BRANCHES 0x401333/0x401000/P/X/A/0 0x401210/0x401300/P/X/-/0" >perf.txt
    run -0 converted perf.txt
    assert_line "skipped /app branches of aborted transactions 2"
}

@test "blank lines between frames change nothing" {
    local first=$'\t          401020\n\t          401105\n\t          401205'
    local second=$'\t          401030\n\t          401305'
    printf '%s\n' "$MMAP" "$first" " $BRANCHES" "" "$second" " $BRANCHES" >hybrid
    printf '%s\n' "$MMAP" "app 1 1.5: cycles: " "$first" "" "app 1 2.5: cycles: " "$second" "" >headed
    printf '%s\n' "$MMAP" "" "$first" "" "" "$second" "" >bare
    for file in hybrid headed bare; do
        converted "$file" >expected
        assert_equal "$(grep -c '^sample .*,' expected)" 2
        sed G "$file" | converted | same_as expected
        sed 's/$/\r\n\r/' "$file" | converted | same_as expected
    done
}

@test "perf2ranges reads the range text of AutoFDO and simpleperf" {
    local id=00112233445566778899aabbccddeeff
    printf '%s\n' '// Please split this file.' 2 1130-113c:40 1150-1168:90 0 2 '113c->1150:40' \
        '1168->0:90' "// build_id: 0x${id}00000000" '// /data/app' '' \
        1 20-30:5 1 24:2 0 "// build_id: 0x$(printf '0%.0s' {1..40})" '// /data/lib.so' >ranges
    records <(perf2ranges ranges) >expected
    assert_equal "$(<expected)" "binary /data/lib.so /data/lib.so
binary $id /data/app
branch $id - 113c - 1150 40
branch $id - 1168 [unknown] 0 90
range /data/lib.so - 20 30 5
range $id - 1130 113c 40
range $id - 1150 1168 90
samples /data/lib.so 2
samples $id 130"
    sed 's/$/\r\n/; /^[0-9]/y/abcdef/ABCDEF/' ranges | perf2ranges | records | same_as expected
    printf '%s\n' 0 2 10:3 14:4 0 >addresses
    run -0 converted addresses
    assert_output $'ip [unnamed] - 10 3\nip [unnamed] - 14 4\nsamples [unnamed] 7'
    for lines in 3 5 7; do
        run --separate-stderr perf2ranges <(head -n "$lines" ranges)
        assert_refused "the text was cut short"
    done
    run --separate-stderr perf2ranges <(sed 4d ranges)
    assert_refused ":4: expected 1 more of START-END:COUNT"
}

@test "--merge adds up repeated samples and loses none, also when its memory fills" {
    awk 'BEGIN {
        srand(1)
        print "PERF_RECORD_MMAP2 1/1: [0x400000(0x9000000) @ 0 00:00 0 0]: r-xp /app"
        for (i = 0; i < 600000; i++) {
            at = 4198400 + (i % 2 ? i : int(rand() * 50))
            printf "\t%x\n\t%x\n 0x%x/0x%x/P/-/-/0\n\n", at, 4198400 + i % 6, 4198400 + i % 4, at
        }
    }' >script
    perf2ranges --merge script >merged
    (($(grep -c ^sample merged) < 305000))
    perf2ranges script | aggregate >expected
    aggregate merged | same_as expected
}
