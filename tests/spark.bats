# The Spark job, on a local cluster of two executors.

load helpers
load live

make_fleet() (
    mkdir -p "$1" && cd "$1" || return
    mkdir old new
    sed 's/^    if (!mixes)/\n\n&/' "$PROGRAMS/two-callers.c" >new/app.c
    cp "$PROGRAMS/two-callers.c" old/app.c
    for age in old new; do
        "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$age/app.c" -o "$age/app"
        for host in 1 2 3; do
            record_loop 200 "$age$host.data" -g -- "$age/app" 50000000000
        done
    done
    head -c 5000 new1.data >cut.data
)

setup() {
    common_setup
    require "$CLANG" "$SPARK_PREFIX/bin/python"
    slow
    cp -r "$(fresh_fixture fleet make_fleet)"/* .
    printf '%s\r\n' $'new1.data\t172800' $'new2.data\t172800' '' $'new3.data\t86400' \
        $'old1.data\t86400' $'old2.data\t0' $'old3.data\t0' $'cut.data\t0' >list
}

addresses() {
    perf2ranges "$2" | unwind -b "$1" --max-recursion 2
}

# Filters among which the first symbolize kills the executor that runs it, which by then holds
# shuffled data that must be made again.
make_treacherous_filters() {
    mkdir filters
    ln -s "$BUILD"/{perf2ranges,unwind,aggregate,ip2ranges,match,preinline,emit} filters
    cat >filters/symbolize <<END
#!/bin/bash
if [[ \$1 != --list ]] && mkdir "$PWD/killed" 2>/dev/null; then
    ancestor=\$PPID
    until grep -q ExecutorBackend "/proc/\$ancestor/cmdline"; do
        ancestor=\$(awk '/^PPid/ { print \$2 }' "/proc/\$ancestor/status")
        ((ancestor > 1)) || exit 1
    done
    kill -KILL "\$ancestor" && touch "$PWD/killed/executor"
fi
exec "$BUILD/symbolize" "\$@"
END
    chmod +x filters/symbolize
}

@test "the profile is the single machine's, with a bad recording and a killed executor" {
    aggregate -w 1000,1000,500 <(addresses new/app new1.data) <(addresses new/app new2.data) \
        <(addresses new/app new3.data) | symbolize -b new/app >new.stream
    aggregate -w 500,250,250 <(addresses old/app old1.data) <(addresses old/app old2.data) \
        <(addresses old/app old3.data) | symbolize -b old/app |
        match -b new/app --old old/app >old.stream
    aggregate new.stream old.stream | preinline -b new/app | emit -o expected
    make_treacherous_filters

    run -0 --separate-stderr "$TESTS/tools/local-spark" --filters filters -b new/app --old old/app \
        --half-life 1 --max-bad 20 --list list -o out
    assert_diagnostic "skipped $PWD/cut.data: perf2ranges: "
    assert [ -e killed/executor ]
    cmp expected out
}

@test "--for gives the driver's profile, from any mix of inputs, with builds that it finds" {
    require perf zstd
    perf record -qN -g -e cpu-clock:u -o timer.data -- old/app 20000000
    profpipe -f addresses old2.data | zstd >sent.zst
    profpipe -b old/app -o last.prof old3.data
    mkdir host && mv new[12].data host
    inputs=(host old1.data sent.zst timer.data last.prof)
    profpipe --for new/app -o expected "${inputs[@]}"
    "$TESTS/tools/local-spark" --for new/app -o out "${inputs[@]}"
    cmp expected out
}

@test "the work is divided by the cores of all executors, once they have joined" {
    cat >cores.py <<END
import runpy
job = runpy.run_path("$BUILD/profpipe-spark")
class Cluster:
    master, joined = "yarn", iter([])
    def parallelize(self, *_):
        return self
    def count(self):
        self.joined = iter([8, 64, 64])
    @property
    def defaultParallelism(self):
        return next(self.joined, 2)
print(job["count_cores"](Cluster()))
END
    assert_equal "$(python3 cores.py)" 64
}

@test "too many bad recordings fail the job, and the old profile stays" {
    echo old >out
    run --separate-stderr "$TESTS/tools/local-spark" -b new/app -o out new1.data cut.data missing.data
    assert_refused '2 of 3 recordings are bad, over --max-bad, which is 5%'
    assert_diagnostic 'missing.data: No such file or directory'
    assert_equal "$(<out)" old
}

@test "a wrong list, binary or output is refused before Spark starts" {
    printf 'new1.data\tyesterday\n' >list
    run --separate-stderr profpipe-spark -b new/app --list list -o out
    assert_refused 'list:1: expected seconds since 1970'
    "$CLANG" -g -Wl,--build-id=none new/app.c -o anonymous
    run --separate-stderr profpipe-spark -b anonymous -o out new1.data
    assert_refused 'has no build-id'
    run --separate-stderr profpipe-spark -b new/app -o missing/out new1.data
    assert_refused 'missing/out: cannot write'
    run -2 profpipe-spark -b new/app -o out
    run -2 profpipe-spark -b new/app -f text --md5 -o out new1.data
    run -2 profpipe-spark -b new/app --gcc-version 14 -o out new1.data
}
