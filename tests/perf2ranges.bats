#!/usr/bin/env bats
# perf2ranges on perf.data. perf2ranges-text.bats has the text of perf script.
# shellcheck disable=SC2154 # `run` sets stderr.

load helpers

ID=00112233445566778899aabbccddeeff00112233
APP='mmap 1 401000 1000 1000 /app'
LOOP='sample 1 401030 branches=401050>401020,401010>401040'
LOOP_RECORDS='branch /app - 1010 - 1040 1
branch /app - 1050 - 1020 1
range /app - 1040 1050 1
samples /app 1'

# record [OPTION...] LINE...: writes perf.data.
record() {
    local options=()
    while [[ $1 == --* ]]; do
        options+=("$1")
        shift
    done
    printf '%s\n' "$@" | "$TESTS/tools/make-perf-data" "${options[@]}" >perf.data
}

# The records that perf2ranges writes, but for the paths.
converted() {
    perf2ranges "$@" | records | sed '/^binary /d' | LC_ALL=C sort
}

listed() {
    perf2ranges --list "$@" | tr '\t' ' '
}

# expect OUTPUT COMMAND...: it prints that, and no diagnostic.
expect() {
    run --separate-stderr "${@:2}"
    assert_success
    assert_output "$1"
    assert_diagnostic
}

# patch OFFSET BYTES
patch() {
    printf '%b' "$2" | dd of=perf.data bs=1 seek="$1" conv=notrunc status=none
}

@test "perf2ranges counts branches, and ranges from each target to the next source" {
    record "$APP" "$LOOP"
    expect "$LOOP_RECORDS" converted perf.data
}

@test "perf2ranges reads files, pipes and both kinds of compression alike" {
    require zstd
    for options in "" --pipe --zstd=81 "--pipe --zstd=83"; do
        # shellcheck disable=SC2086 # Several options.
        record $options "$APP" "$LOOP"
        expect "$LOOP_RECORDS" converted perf.data
        expect "$LOOP_RECORDS" converted <(cat perf.data)
    done
}

@test "perf2ranges finds the branches after any other fields, attributes and records" {
    local all=ip,tid,time,addr,id,stream_id,cpu,period,read,raw,branch_stack
    for event in fields=ip,tid,branch_stack size=80 size=400 filter=0x20008 \
        "fields=$all read=7" "fields=$all,identifier read=31"; do
        record "event cycles $event" "other 63" "$APP" "other 200" "$LOOP"
        expect "$LOOP_RECORDS" converted perf.data
    done
}

@test "perf2ranges knows a binary by its build-id, wherever perf has put that" {
    local stack="sample 1 401030 stack=401030,401100"
    local event="event cycles fields=ip,tid,callchain"
    local expected="sample $ID 1030,1100 - 1"$'\n'"samples $ID 1"
    for source in "$APP id=$ID" "$APP"$'\n'"build-id /app $ID"; do
        record "$event" "$source" "$stack"
        expect "$expected" converted perf.data
        expect "$expected" converted <(cat perf.data)
        expect "1 $ID /app" listed <(cat perf.data)
    done
    record "$APP" "$LOOP" "build-id /app 0123456789abcdef padded=1"
    run converted perf.data
    assert_line "samples 0123456789abcdef 1"
}

@test "perf2ranges keeps two builds at one path apart" {
    record "$APP id=aa11aa11" "mmap 2 401000 1000 1000 /app id=bb22bb22" "$LOOP" "$LOOP" \
        "sample 2 401000"
    expect $'2 aa11aa11 /app\n1 bb22bb22 /app' listed perf.data
}

@test "perf2ranges counts two copies of a program at different addresses" {
    record "mmap 1 555000 1000 1000 /app" "mmap 2 777000 1000 1000 /app" \
        "sample 1 555000 branches=555020>555010" "sample 2 777000 branches=777020>777010"
    expect $'branch /app - 1020 - 1010 2\nsamples /app 2' converted perf.data
}

@test "perf2ranges follows fork, exec, remapping and threads" {
    record "event cycles fields=ip,tid,time" "mmap 1 1000 3000 0 /parent" "fork 2 1" "fork 1/3 1" \
        "mmap 1 2000 1000 5000 /middle" "mmap 1 1000 1000 0 /data access=r--" \
        "sample 2 2001" "sample 1 1002" "sample 1/3 2003" "exit 1 1" "sample 1/3 3004" \
        "exec 2 other" "sample 2 1005" "mmap 2 1000 1000 0 /other old=1" "sample 2 1006"
    run converted perf.data
    assert_equal "$(grep ^ip <<<"$output")" "ip /middle - 5003 1
ip /other - 6 1
ip /parent - 1001 1
ip /parent - 2 1
ip /parent - 2004 1
ip [unknown] - 0 1"
}

@test "perf2ranges follows code that a program has copied to huge pages" {
    record "mmap 1 401000 800000 1000 /app" "mmap 1 600000 200000 0 '/anon_hugepage (deleted)'" \
        "mmap 1 900000 1000 0 //anon" "sample 1 600010" "sample 1 900010"
    run converted perf.data
    assert_line "ip /app - 200010 1"
    assert_line "ip /tmp/perf-1.map - 900010 1"
}

@test "perf2ranges puts records in order of time" {
    record "mmap 1 1000 1000 0 /old time=1" "sample 1 1000 time=30" round \
        "mmap 1 1000 1000 0 /new time=20" "sample 1 1000 time=10" "sample 1 1000 time=11" round
    expect $'2 - /old\n1 - /new' listed perf.data
}

@test "perf2ranges warns when the disorder is greater than its sort buffer" {
    mapfile -t samples < <(seq -f 'sample 1 1000 time=%g' 10 12000)
    record "${samples[@]}" "mmap 1 1000 1000 0 /late time=1"
    expect "11991 - /late" listed perf.data
    run --separate-stderr listed --sort-buffer 1 perf.data
    assert_success
    assert_diagnostic "raise --sort-buffer above 1"
}

@test "perf2ranges agrees with perf script on random processes" {
    require perf
    for seed in 1 2 3; do
        "$TESTS/tools/random-processes" "$seed" | "$TESTS/tools/make-perf-data" >perf.data
        run "$TESTS/tools/check-against-perf" perf.data
        assert_success
        assert_output --regexp '^1[0-9]{3} samples, [0-9]{4} branches'
    done
}

@test "perf2ranges agrees with perf script on recordings from real hardware" {
    require perf
    [[ -d $SHARED/recordings ]] || skip "there are no outside recordings"
    for recording in "$SHARED"/recordings/perf.data*; do
        run "$TESTS/tools/check-against-perf" "$recording"
        assert_success
        assert_output --regexp '^[1-9][0-9]* samples'
    done
    run --separate-stderr perf2ranges "$SHARED/recordings/perf.data.intel_pt-4.14"
    assert_diagnostic "first run perf inject --itrace"
}

@test "perf2ranges agrees with perf script on what perf record writes" {
    require perf
    local busy=(sh -c 'head -c 30000000 /dev/zero | sha1sum >/dev/null')
    perf record -qN -e cpu-clock:u -o perf.data true || lacking "perf may not record here"
    for options in "-o file.data -g" "-o packed.data -z" "-o parts.data --threads -z"; do
        # shellcheck disable=SC2086 # Several options.
        perf record -qN -e cpu-clock:u -F 10000 $options -- "${busy[@]}"
    done
    perf record -q -e cpu-clock:u -F 10000 -z -o - -- "${busy[@]}" >pipe.data
    for recording in file packed parts pipe; do
        run "$TESTS/tools/check-against-perf" $recording.data
        assert_success
    done
    expect $'stacks\nips' perf2ranges --describe file.data packed.data
    run --separate-stderr perf2ranges parts.data/data
    assert_refused "name their directory"
}

@test "perf2ranges takes the kernel's random base away, and counts modules from their start" {
    for base in ffffffff8a ffffffffb4; do
        record "event cycles fields=ip,tid,callchain" \
            "mmap -1 ${base}000000 1000000 ${base}000000 [kernel.kallsyms]_text" \
            "mmap -1 ffffffffc0001000 4000 0 /lib/modules/x.ko" "$APP" \
            "build-id /boot/vmlinux $ID mode=1" \
            "sample 1 ffffffffc0001010 mode=1 stack=ffffffffc0001010,${base}000123,401005"
        run records <(perf2ranges perf.data)
        assert_line "binary $ID [kernel.kallsyms]_text"
        assert_line "sample /lib/modules/x.ko,$ID,/app 10,1:123,2:1005 - 1"
    done
}

@test "perf2ranges counts the entries and ranges that it leaves out" {
    local repeated='401010>401040,401010>401040' loop='401050>401020,401050>401020'
    record "$APP" "sample 1 401040 branches=$repeated,0>0" "sample 1 401020 branches=$loop" \
        "sample 1 401000 branches=401010>401000,401005>401020" \
        "sample 1 401000 branches=ffffffff81000000>401000,401005>401020" "sample 1 401000" "lost 7"
    run converted perf.data
    assert_line "branch /app - 1010 - 1040 1"
    assert_line "branch /app - 1050 - 1020 2"
    assert_equal "$(grep -E '^(skipped|range|ip)' <<<"$output")" "range /app - 1020 1050 1
skipped /app branches that repeat the entry before 1
skipped /app ranges that end in the kernel or another binary 1
skipped /app ranges that run backwards 1
skipped /app samples without branch entries 1
skipped [unknown] samples that perf lost 7"
}

@test "perf2ranges keeps a range whole across branches in other binaries" {
    record "$APP" "mmap 1 9000 1000 0 /handler" \
        "sample 1 401020 branches=401050>401020,9010>9020,401010>401040"
    run converted perf.data
    assert_line "range /app - 1040 1050 1"
}

@test "perf2ranges falls back on addresses when the branches are empty, filtered or unwanted" {
    local ip=$'ip /app - 1030 1\nsamples /app 1'
    record "$APP" "sample 1 401030"
    expect "$ip" converted perf.data
    expect ips perf2ranges --describe perf.data
    record "$APP" "$LOOP"
    expect "$ip" converted --no-branches perf.data
    record "event cycles filter=0x10" "$APP" "$LOOP"
    run --separate-stderr converted perf.data
    assert_output "$ip"
    assert_diagnostic "record with -b"
}

@test "perf2ranges --no-stacks counts samples as if they had none" {
    record "event cycles fields=ip,tid,callchain,branch_stack" "$APP" "$LOOP stack=401030,401100"
    expect $'sample /app 1030,1100 1050>1020,1010>1040 1\nsamples /app 1' converted perf.data
    expect "$LOOP_RECORDS" converted --no-stacks perf.data
    expect "branches stacks" perf2ranges --describe perf.data
    expect branches perf2ranges --describe --no-stacks perf.data
}

@test "perf2ranges selects by process, command and event" {
    record "event cpu_core/cycles:u/ fields=identifier,ip,tid,time" \
        "event page-faults:u fields=identifier,ip,tid,time,addr,cpu" \
        "comm 1 a-rather-long-n" "mmap 1 1000 1000 0 /one" "comm 2 two" "mmap 2 1000 1000 0 /two" \
        "fork 2/3 2" "sample 1 1000" "sample 2/3 1000" "sample 2 1000 event=1"
    expect "2 - /two" listed --pid 7,2 perf.data
    expect "2 - /two" listed --comm two perf.data
    expect "1 - /one" listed --comm x --comm a-rather-long-name perf.data
    expect "1 - /two" listed --event page-faults <(cat perf.data)
    expect $'1 - /one\n1 - /two' listed --event cycles perf.data
    run --separate-stderr perf2ranges perf.data
    assert_diagnostic "2 events are added up"
    run --separate-stderr perf2ranges --event misses perf.data
    assert_refused "none of its events: cpu_core/cycles:u/, page-faults:u"
    run --separate-stderr perf2ranges --pid 9 perf.data
    assert_refused "none of its 3 samples"
    run --separate-stderr perf2ranges --pid me perf.data
    assert_failure 2
}

@test "perf2ranges adds up several recordings" {
    record "$APP" "$LOOP"
    expect "2 - /app" listed perf.data perf.data
    expect "$(awk '{ $NF = 2; print }' <<<"$LOOP_RECORDS")" converted - perf.data < <(cat perf.data)
}

@test "perf2ranges keeps a path that holds a tab on one line" {
    record $'mmap 1 1000 1000 0 \'/a\tb (deleted)\'' "sample 1 1000"
    expect '1 - /a\x09b (deleted)' listed perf.data
    run converted perf.data
    assert_line --regexp '^samples /a\\[tx09]+b 1$'
}

@test "perf2ranges uses the whole records of a file that perf did not finish" {
    record "$APP" "$LOOP" "$LOOP"
    truncate -s $(($(od -An -j40 -N8 -tu8 perf.data) + $(od -An -j48 -N8 -tu8 perf.data) - 5)) perf.data
    patch 48 '\0\0\0\0\0\0\0\0'
    run --separate-stderr converted perf.data
    assert_output "$LOOP_RECORDS"
    assert_diagnostic "perf did not finish this file"
}

@test "perf2ranges refuses a file that is cut anywhere, and keeps the old output" {
    record "$APP" "$LOOP" "$LOOP" "build-id /app $ID"
    echo old >out
    for size in $(seq 9 61 $(($(wc -c <perf.data) - 1))) -1; do
        head -c "$size" perf.data >cut.data
        run --separate-stderr perf2ranges -o out cut.data
        assert_refused "cut short"
        run --separate-stderr perf2ranges -o out <(cat cut.data)
        assert_refused "cut short"
    done
    assert_equal "$(cat out)" old
    expect "2 $ID /app" listed --fragment cut.data

    record --pipe "$APP" "$LOOP" "$LOOP"
    run --separate-stderr perf2ranges <(head -c -1 perf.data)
    assert_refused "cut short"
    run --separate-stderr converted --fragment <(head -c -1 perf.data)
    assert_output "$LOOP_RECORDS"
}

@test "perf2ranges locates damage" {
    record --pipe "$APP" "$LOOP"
    local sample=$(($(wc -c <perf.data) - 88))
    patch $((sample + 32)) '\xff\xff\xff\xff'
    run --separate-stderr perf2ranges perf.data
    assert_refused "offset $sample: a record of type 9 and 88 bytes has no room for its branch entries"
    patch $((sample + 6)) '\0\0'
    run --separate-stderr perf2ranges perf.data
    assert_refused "offset $sample: a record cannot have 0 bytes"
}

@test "perf2ranges says what is wrong with input that holds no samples" {
    record "$APP"
    run --separate-stderr perf2ranges perf.data
    assert_refused "there are no samples"
    refute_output --partial "~end"
    run --separate-stderr perf2ranges /dev/null
    assert_refused "there is no input"
    run --separate-stderr perf2ranges <(gzip <perf.data)
    assert_refused "zcat"
    run --separate-stderr perf2ranges /bin/sh
    assert_refused "a program, not a recording"
    patch 0 2ELIFREP
    run --separate-stderr perf2ranges perf.data
    assert_refused "big-endian"
}

@test "perf2ranges reports a full disk" {
    record "$APP" "$LOOP"
    run --separate-stderr piped 'perf2ranges perf.data >/dev/full'
    assert_refused "No space left on device"
}

@test "perf2ranges leaves out the branches that were speculative or not taken" {
    # Both lie between the two that were taken, whose range must then run through them.
    for case in '1000002 that ran only speculatively' '200000002 that were not taken'; do
        record "$APP" "sample 1 401030 branches=401050>401020,401044>401800/${case%% *},401010>401040"
        expect "$LOOP_RECORDS"$'\n'"skipped /app branches ${case#* } 1" converted perf.data
    done
    record "$APP" "sample 1 401030 branches=401050>401020/3000002,401010>401040/2000006"
    expect "$LOOP_RECORDS" converted perf.data
}

@test "perf2ranges counts nothing of an aborted transaction" {
    record "$APP" \
        "sample 1 401030 branches=401050>401020,401333>401040/c,401210>401300/6,401100>401200"
    expect 'branch /app - 1050 - 1020 1
branch /app - 1100 - 1200 1
branch [unknown] - 0 /app 1040 1
range /app - 1040 1050 1
samples /app 1
skipped /app branches of aborted transactions 2
skipped /app ranges that end in the kernel or another binary 1' converted perf.data
}

@test "perf2ranges joins deferred call chains to their samples, and counts those that never come" {
    local event='event cycles fields=ip,tid,time,callchain' mark=fffffffffffffd80
    record "$event" "$APP" "sample 1 401010 stack=401010,401105,401205" \
        "sample 1 401020 stack=401020,401105,401205" "sample 1/2 401030 stack=401030"
    converted perf.data >whole
    record "$event" "$APP" "sample 1 401010 stack=401010,$mark,77" \
        "sample 1/2 401030 stack=401030,$mark,88" "sample 1 401020 stack=401020,$mark,77" \
        "deferred 1 77 stack=401105,401205"
    expect "$(<whole)"$'\nskipped [unknown] stacks whose deferred part was not recorded 1' \
        converted perf.data
}

@test "perf2ranges reads the table of build-ids of perf 6.12" {
    record "$APP" "$LOOP" "build-id /other ${ID/00/ff} uncounted=36" "build-id /app $ID uncounted=36"
    expect "1 $ID /app" listed perf.data
}

@test "perf2ranges follows a text segment that was replaced at its own bounds" {
    record "$APP" "mmap 1 401000 1000 0 //anon" "$LOOP"
    expect "$LOOP_RECORDS" converted perf.data
    record "mmap 1 401000 800000 1000 /app" "mmap 1 401000 5ff000 0 //anon" "$LOOP"
    expect "$LOOP_RECORDS" converted perf.data
}

@test "perf2ranges takes one event on two kinds of core for one" {
    local fields=fields=identifier,ip,tid,time,branch_stack
    record "event cpu_core/cycles/u $fields" "event cpu_atom/cycles/u $fields" "$APP" "$LOOP" "$LOOP event=1"
    expect "2 - /app" listed perf.data
    run -0 --separate-stderr perf2ranges perf.data
    assert_diagnostic
    record "event cpu_core/cycles/u $fields" "event cpu_atom/branches/u $fields" "$APP" "$LOOP" "$LOOP event=1"
    run -0 --separate-stderr perf2ranges perf.data
    assert_diagnostic "the samples of 2 events are added up"
}

@test "perf2ranges gives each kind of hardware trace its own advice" {
    record "trace 4"
    run --separate-stderr perf2ranges perf.data
    assert_refused "perf inject --itrace=i1i "
    record "trace 3"
    run --separate-stderr perf2ranges perf.data
    assert_refused "perf inject --itrace=i100usle "
}

@test "perf2ranges notices any missing file of perf record --threads" {
    require perf
    perf record -qN -e cpu-clock:u --threads -o whole -- sh -c 'head -c 9000000 /dev/zero | sha1sum'
    for part in whole/data.*; do
        rm -rf cut && cp -r whole cut && rm "cut/${part#*/}"
        run --separate-stderr perf2ranges cut
        assert_refused "cut/${part#*/} is missing"
        run --separate-stderr perf2ranges --fragment cut
        assert_diagnostic "the other files are used"
    done
}
