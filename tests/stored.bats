# What users stored with a release opens whole. Each folder of stored/ was written by the release that
# it is named after, from programs/two-callers.c, and must never be made again: NAME.stream is a
# filter's output, and NAME.expanded and NAME.txt are what `aggregate --expand` and `emit -f text`
# made of it. samples.stream and ranges.stream are of softlbr.data.

load helpers

@test "streams of every kind keep all their records" {
    for stream in "$TESTS"/stored/*/*.stream; do
        aggregate --expand "$stream" | same_as "${stream%.stream}.expanded"
    done
}

@test "stored profiles give the compiler the same counts" {
    for text in "$TESTS"/stored/*/*.txt; do
        emit -f text "${text%.txt}.stream" | same_as "$text"
    done
}

# as_released FILE: passes on the types of record that the file has, since later releases add some.
as_released() {
    aggregate --expand | awk -F '\t' 'NR == FNR { known[$1]; next } $1 in known' "$1" - | same_as "$1"
}

@test "a recording of softlbr keeps all its samples" {
    for release in "$TESTS"/stored/*; do
        perf2ranges "$release/softlbr.data" | as_released "$release/samples.expanded"
        perf2ranges --no-stacks "$release/softlbr.data" | as_released "$release/ranges.expanded"
    done
}
