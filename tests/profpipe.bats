# The driver.

load helpers
load live

make_recordings() (
    mkdir -p "$1" && cd "$1" || return
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/two-callers.c" -o app
    record_loop 60 plain.data -- ./app 50000000000
    record_loop 60 stacks.data -g -- ./app 50000000000
    perf script -i plain.data --show-mmap-events -F ip,brstack >plain.txt
)

setup() {
    common_setup
    require "$CLANG" perf
    made=$(fresh_fixture recordings make_recordings)
    cp "$made"/{app,plain.txt,plain.data,stacks.data} .
    export TMPDIR=$PWD/tmp
    mkdir tmp
}

stages() {
    profpipe --dry-run "$@" | grep -o "$BUILD/[a-z0-9]*" | sed 's|.*/||' | xargs
}

@test "the stages follow what the recording holds" {
    assert_equal "$(stages -b app -o out plain.data)" "perf2ranges symbolize emit"
    assert_equal "$(stages -b app -o out stacks.data)" "perf2ranges unwind symbolize preinline emit"
    assert_equal "$(stages -b app --no-stacks -o out stacks.data)" "perf2ranges symbolize emit"
    assert_equal "$(stages -b app -f gcc -o out stacks.data)" "perf2ranges symbolize emit"
    assert [ ! -e out ]
}

@test "the profile is that of the filters, from a file, text or a pipe" {
    perf2ranges plain.data | symbolize -b app | aggregate | emit -f text -o expected
    grep -q '^step:' expected
    profpipe -b app -f text -o file plain.data
    profpipe -b app -f text -o text plain.txt
    profpipe -b app -f text -o pipe - < <(cat plain.data)
    cmp expected file
    cmp expected text
    cmp expected pipe
}

@test "the printed pipeline does the same, whatever the files are called" {
    odd=$'a b\'"$(touch trap);\n*'
    cp app "$odd" && cp stacks.data "./-$odd.data"
    arguments=(-j 2 -b "$odd" -f text -o "$odd.prof" "./-$odd.data" stacks.data)
    profpipe "${arguments[@]}"
    mv "$odd.prof" expected
    piped "$(profpipe --dry-run "${arguments[@]}")"
    cmp expected "$odd.prof"
    assert [ ! -e trap ]
}

@test "any number of jobs gives the same profile" {
    for jobs in 1 2 5; do
        profpipe -j "$jobs" -b app -o "$jobs.prof" stacks.data stacks.data stacks.data
    done
    cmp 1.prof 2.prof
    cmp 1.prof 5.prof
}

@test "too few samples are reported, with how much longer to record" {
    run -0 --separate-stderr profpipe -b app -o out plain.data
    assert_regex "${stderr-}" 'too few samples \(60\) for a steady profile: record about [1-9]0+ times'
}

@test "a failing stage's message stands alone, and the old profile stays" {
    echo old >out
    "$CLANG" -O1 -g "${LINK_FLAGS[@]}" "$PROGRAMS/two-callers.c" -o app
    run --separate-stderr profpipe -b app -o out plain.data
    assert_refused 'symbolize: '
    [[ $stderr != *emit:* ]]
    head -c 3000 plain.data >cut.data
    run --separate-stderr profpipe -j 2 -b "$made/app" -o out plain.data cut.data
    assert_refused 'cut.data'
    assert_equal "$(<out)" old
    assert_equal "$(find . -name '.profpipe*')" ""
}

@test "wrong usage, and an output that would replace an input, are refused" {
    run -2 profpipe -b app -o out
    run -2 profpipe -- ./app
    run -2 profpipe -o out plain.data -- ./app
    run -2 profpipe -f profdata -o out plain.data
    run -2 profpipe -b app -o plain.data plain.data
    run -2 profpipe --keep out -o out -- ./app
    run -2 profpipe --keep app -o out -- ./app
    run -2 profpipe -b app -o app plain.data
    assert_output --partial 'would replace an input'
}

@test "a command is recorded by the best means there is, which is named" {
    run -0 --separate-stderr profpipe -f text -o out -- ./app 30000000
    assert_output "$(./app 30000000)"
    assert_diagnostic 'profpipe: recording '
    grep -q 'step:' out
    assert_equal "$(ls tmp)" ""
}

@test "timer samples need no other option" {
    require perf
    run -0 --separate-stderr profpipe --recorder timer --keep timer.data -o out -- ./app 30000000
    assert_diagnostic 'recording timer samples'
    assert_equal "$(stages -o out timer.data)" "perf2ranges ip2ranges symbolize emit"
    ingest out | flatten | records | grep '^line - step ' >lines
    assert [ -s lines ]
}

@test "hardware branch records are taken where perf offers them" {
    mkdir mock
    cat >mock/perf <<'END'
#!/bin/bash
[[ $* == *'-j any,u'* ]] || exit 1
while [[ $1 != -o ]]; do shift; done
[[ $2 == - ]] || cp plain.data "$2"
END
    chmod +x mock/perf
    PATH=$PWD/mock:$PATH run -0 --separate-stderr profpipe --no-stacks -b app -o out -- ./app
    assert_diagnostic 'recording hardware branch records'
    profpipe -b app -o expected plain.data
    cmp expected out
}

# mock_perf EVENT: a perf that has branch records for events that fit the pattern, and logs its calls.
mock_perf() {
    mkdir mock
    cat >mock/perf <<END
#!/bin/bash
echo "\$*" >>calls
[[ \$* == *'-e '$1' '*'-j any,u'* ]] || exit 1
while [[ \$1 != -o ]]; do shift; done
[[ \$2 == - ]] || cp stacks.data "\$2"
END
    chmod +x mock/perf
    PATH=$PWD/mock:$PATH
}

@test "hardware is sampled on taken branches, with a prime period and frame pointers" {
    mock_perf '*'
    for overhead in 3 7; do
        profpipe --overhead "$overhead" -b app -o out -- ./app
        run -0 tail -n 1 calls
        assert_output --regexp ' -e [^ ]*(taken|pc_write)[^ ]* .*--call-graph fp'
        [[ $output =~ \ -c\ ([0-9]+) ]]
        periods+=("${BASH_REMATCH[1]}")
        assert_equal "$(factor "${periods[-1]}" | wc -w)" 2
    done
    ((periods[0] > 2 * periods[1]))
    profpipe --event r1234:u -b app -o out -p 12 -p 34 -d 1.5
    run -0 tail -n 1 calls
    assert_output --regexp ' -e r1234:u .* -p 12,34 -- sleep 1.5$'
}

@test "a mistyped command is named, whatever records it" {
    for recorder in timer softlbr; do
        run --separate-stderr profpipe --recorder "$recorder" -o out -- ./ap
        assert_refused 'cannot run ./ap'
    done
}

@test "a running process is recorded for a while, and runs on" {
    ./app 50000000000 >/dev/null 3>&- &
    pid=$!
    disown
    await is_under_way "$pid"
    for recorder in softlbr timer; do
        profpipe --recorder "$recorder" -p "$pid" -d 0.5 --overhead 20 -f text -o "$recorder" || true
    done
    kill -KILL "$pid"
    grep -q 'step:' softlbr
    grep -q 'step:' timer
    run -2 profpipe -p "$pid" -o out plain.data
    run -2 profpipe -p 1,2 -o out
    run -2 profpipe -d 1 -o out plain.data
}

@test "a stage that dies of SIGPIPE is named" {
    mkdir filters
    ln -s "$BUILD"/{perf2ranges,symbolize} filters
    printf '%s\n' '#!/bin/bash' 'cat >/dev/null' 'kill -PIPE $$' >filters/emit
    chmod +x filters/emit
    run --separate-stderr env --default-signal=PIPE profpipe --filters filters -b app plain.data
    assert_refused 'filters/emit was ended by SIGPIPE'
}

@test "streams of any stage, compressed or piped, give the recording's profile" {
    require zstd gzip
    profpipe -b app -f text -o expected stacks.data
    perf2ranges -o samples stacks.data
    unwind -b app -o ranges samples
    symbolize -b app -o profile ranges
    profpipe -f addresses stacks.data | zstd >sent.zst
    profpipe -b app -f stream stacks.data | gzip >kept.gz
    for input in samples ranges profile sent.zst kept.gz; do
        profpipe -b app -f text "$input" | same_as expected
        profpipe -b app -f text <(cat "$input") | same_as expected
        profpipe -b app -f text - <"$input" | same_as expected
    done
    for input in samples ranges; do
        profpipe -b app -f text -o flat --no-stacks "$input"
        assert_equal "$(grep -c 'step:[0-9]*:' flat)" 1
        run -1 grep '^\[' flat
    done
    head -c -9 sent.zst >cut.zst
    run --separate-stderr profpipe -b app -o out cut.zst
    assert_refused 'cut.zst'
}

@test "--flags knows each compiler, by its own word or by its name" {
    eval "$(profpipe --flags "$CLANG" p.prof)"
    assert_regex "$PROFILED_FLAGS" '-fpseudo-probe-for-profiling .*-fno-omit-frame-pointer'
    assert_regex "$FINAL_FLAGS" "-fprofile-sample-use=$PWD/p.prof"
    eval "$(profpipe --flags cc '/my files/p')"
    local words
    eval "words=($FINAL_FLAGS)"
    assert_regex "$(printf '<%s>' "${words[@]}")" '<-f(auto-profile|profile-sample-use)=/my files/p>'
    run -0 profpipe --flags riscv64-no-such-gcc
    assert_output --partial -fauto-profile=
    run -2 profpipe --flags cat
}

@test "a failing command gives no profile, and its recording is kept" {
    run --separate-stderr profpipe -o out -- sh -c './app 30000000; exit 3'
    assert_refused 'exited with status 3'
    assert_diagnostic "the recording is kept as $TMPDIR/"
    assert [ ! -e out ]
    profpipe -b app -o out tmp/*/perf.data
    profpipe --ignore-status -o anyway -- sh -c './app 30000000; exit 3'
    assert [ -s anyway ]
}

@test "an earlier recording does not pass for one that failed" {
    run --separate-stderr profpipe --recorder softlbr --ignore-status --keep plain.data -b app \
        -o out -- ./missing
    assert_refused 'nothing was recorded'
    assert [ ! -e out ]
}

@test "an interrupt ends the command, and its profile is written" {
    mkdir mock
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/bash' 'cp plain.data kept.data' \
        'until (($(sed -n "s/^SigIgn:./0x/p" /proc/$PPID/status) & 2)); do sleep 0.01; done' \
        'kill -INT $PPID $$' >mock/perf
    chmod +x mock/perf
    PATH=$PWD/mock:$PATH timeout 60 env --default-signal=INT \
        profpipe --recorder hardware --no-stacks --keep kept.data -b app -o out -- ./app
    assert [ -s out ]
}

@test "an output that cannot be written is found before the command runs" {
    run --separate-stderr profpipe -o missing/out -- touch ran
    assert_refused 'missing/out: cannot write'
    assert [ ! -e ran ]
}

@test "installed with a prefix, the driver finds its stages from any directory" {
    mkdir installed
    for program in profpipe perf2ranges symbolize emit; do
        cp "$BUILD/$program" "installed/profpipe-$program"
    done
    PATH=/usr/bin:/bin installed/profpipe-profpipe -b app -o out plain.data
    profpipe -b app -o expected plain.data
    cmp expected out
}

@test "options of another format are refused before the command runs" {
    run -2 --separate-stderr profpipe --gcc-version 14 -o app.prof -- touch ran
    assert_diagnostic '--gcc-version needs -f gcc'
    run -2 --separate-stderr profpipe -f gcc --md5 -o app.prof -- touch ran
    assert_diagnostic '--md5 needs -f extbinary'
    [[ ! -e ran ]]
    run -0 profpipe -n -f gcc --gcc-version 14 -o app.prof -
    assert_output --partial 'emit -f gcc --gcc-version 14'
}
