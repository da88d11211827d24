# Whether there are enough samples: one verdict in all programs, which weights do not sway.

load helpers
load live

# bursts SEED COUNT PHASES: a recording of bursts of unequal length, each in one of that many loops.
bursts() {
    python3 - "$@" <<'END' | "$TESTS/tools/make-perf-data"
import random, sys
seed, count, phases = map(int, sys.argv[1:])
random.seed(seed)
print("exec 1 app\nmmap 1 400000 100000 0 /app")
for burst in range(count):
    start = 0x400000 + 0x100 * random.randrange(phases)
    entries = ",".join([f"{start + 0x20:x}>{start:x}", f"{start + 0x10:x}>{start + 0x18:x}"] * 2)
    print(f"sample 1 {start:x} branches={entries} time={100 + burst}\n" * random.randrange(10, 40))
END
}

# A line for each range, in place of symbolize.
as_profile() {
    perf2ranges - | awk -F '\t' -v OFS='\t' '
        $1 == "range" { print "line", "-", "f" $4, 0, 1, $6 }
        $1 == "samples" { print "symbolized", $2, $3 }
        $1 == "weight"'
}

# Prints per mille.
stated_error() {
    explain "$@" | sed -n 's/.*misplaces about \([0-9]*\)\.\([0-9]\)%.*/\1\2/p' | sed 's/^0//'
}

@test "the stated error is that between recordings, for few bursts or many, alike or not" {
    for case in '50 4' '50 200' '800 30'; do
        read -r count phases <<<"$case"
        for seed in 1 2 3 4 5 6; do
            bursts "$seed" "$count" "$phases" | as_profile >"$seed.stream"
        done
        measured=$(for seed in 1 2 3 4 5; do overlap --tsv "$seed.stream" $((seed + 1)).stream; done |
            awk '$1 == "shape" { sum += 1 - $2 } END { printf "%d", 200 * sum }')
        stated=$(stated_error 1.stream)
        echo "$case: stated $stated, measured $measured"
        ((2 * stated > measured && stated < 2 * measured))
    done
    bursts 1 100 1 | as_profile >steady
    run -0 explain steady
    assert_line 'Enough samples: with 100 bursts, chance misplaces about 0.0% of the counts.'
}

@test "overlap tells a difference that chance explains from one that it does not" {
    bursts 1 100 20 | as_profile >base
    bursts 2 100 20 | as_profile >same
    bursts 3 100 5 | as_profile >changed
    run -0 overlap --threshold within-chance=0.9 base same
    assert_line 'They could be two recordings of the same run.'
    run -1 overlap --threshold within-chance=0.9 base changed
    assert_line 'The rest is a change in the program or its work.'
    run -0 overlap base <(emit changed)
    assert_line --partial 'Chance explains at least'
    assert_line --partial 'does not say how many samples it rests on'
}

@test "bursts are seen in perf's text too, and add up when streams are merged" {
    require perf
    bursts 1 60 9 >perf.data
    perf2ranges perf.data | grep ^weight >left
    perf script -f --ns -i perf.data --show-mmap-events -F tid,time,ip,brstack | perf2ranges |
        grep ^weight | same_as left
    as_profile <perf.data >one
    run -0 explain one one one one
    assert_output --partial 'ith 240 bursts'
    (($(stated_error one one one one) - $(stated_error one) / 2 <= 1))
}

@test "no weight changes the verdict, and a light input adds next to nothing" {
    bursts 1 60 9 | as_profile >clustered
    tabs <<<$'symbolized app 400\nline - f 0 1 900\nline - f 0 2 300' >independent
    for input in clustered independent; do
        explain "$input" | grep -i 'samples.*:\|chance' >left
        grep -q 'Too few' left
        aggregate -w 1000 "$input" | explain | grep -i 'samples.*:\|chance' | same_as left
        aggregate -w 0.5 "$input" | aggregate -w 20 | explain | grep -i 'samples.*:\|chance' | same_as left
        aggregate -w 7 "$input" >left
        LC_ALL=C sort "$input" | aggregate --sorted -w 7 | same_as left
    done
    run -0 piped 'aggregate -w 1000,10 independent independent | explain'
    assert_line --partial 'Too few samples (408)'
    run --separate-stderr explain independent - <<<'weight app heavy samples 3'
    assert_refused 'expected a positive number'
}

@test "a weight scales the counts that ip2ranges infers, and keeps their shape" {
    require "$CLANG"
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/assorted.c" -o app
    LLVM_VERSION=$LLVM_VERSION "$TESTS/tools/walk-samples" app 1 40 | perf2ranges --no-branches >ips
    ip2ranges -b app ips | symbolize -b app >plain
    aggregate -w 1000 ips | ip2ranges -b app | symbolize -b app >weighted
    overlap --threshold 0.99 plain weighted
    aggregate -w 1000 plain | overlap --threshold block=0.98 - weighted
}

@test "the stated error of timer samples is that between recordings" {
    require "$CLANG"
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/assorted.c" -o app
    LLVM_VERSION=$LLVM_VERSION "$TESTS/tools/walk-samples" app 1 2000 | perf2ranges --no-branches >all
    for seed in 1 2 3 4 5; do
        python3 - "$seed" <<'END' | ip2ranges -b app | symbolize -b app >"$seed.stream"
import random, sys
random.seed(sys.argv[1])
records = [line.rstrip("\n").split("\t") for line in open("all")]
ips = [record for record in records if record[0] == "ip"]
for record in random.choices(ips, [int(record[-1]) for record in ips], k=500):
    print(*record[:-1], 1, sep="\t")
print("samples", ips[0][1], 500, sep="\t")
END
    done
    measured=$(for seed in 1 2 3 4; do overlap --tsv "$seed.stream" $((seed + 1)).stream; done |
        awk '$1 == "behavior" { sum += 1 - $2 } END { printf "%d", 250 * sum }')
    stated=$(stated_error 1.stream)
    echo "stated $stated, measured $measured"
    ((2 * stated > measured && stated < 2 * measured))
}

@test "the driver and explain agree, and a compiler's file is never called enough" {
    require "$CLANG"
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/two-callers.c" -o app
    record_loop 300 perf.data -- ./app 50000000000
    run -0 --separate-stderr profpipe -b app -o app.prof perf.data
    advice=$(profpipe -b app -f stream perf.data | explain | sed -n 's/^Too\(.*\)\.$/\1/p')
    assert [ -n "$advice" ]
    assert_diagnostic "$advice"
    run -0 explain app.prof
    refute_output --partial Enough
    assert_output --partial 'does not say how many samples it rests on'
}
