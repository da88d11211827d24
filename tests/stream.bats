# The stream format, through aggregate and flatten.

load helpers

VALID=$SOURCE/schemas/valid.stream

@test "the valid examples come back unchanged, and cover every record type" {
    grep -v '^#' "$VALID" >left
    aggregate "$VALID" | same_as left
    sed -n 's/^RECORD([A-Z]*, "\([a-z]*\)".*/\1/p' "$SOURCE/schemas/records.def" | sort >left
    grep -o '^[a-z]\+' "$VALID" | sort -u | same_as left
}

@test "the manual gives every record type with its merge rule" {
    sed -n 's/^RECORD([A-Z]*, "\([a-z]*\)", \([A-Z]*\).*/\1 \L\2/p' "$SOURCE/schemas/records.def" |
        sort >left
    sed -n 's/^\.It Sy \([a-z]*\) No .* Bq /\1 /p' "$SOURCE/man/profpipe-stream.5" |
        sort | same_as left
}

@test "each invalid example is refused with its line and cause" {
    awk '/^#! / { file = "case" ++n; print substr($0, 4) >(file ".cause"); next }
         file { print >(file ".stream") }' "$SOURCE/schemas/invalid.stream"
    for cause in *.cause; do
        run --separate-stderr aggregate <"${cause%.cause}.stream"
        assert_refused "aggregate: stdin:$(<"$cause")"
        assert_output ""
    done
    assert [ -e case30.cause ]
}

@test "context ids are the documented hash" {
    expected=$(python3 -c '
import hashlib
def mix(state, word):
    x = ((state ^ word) + 0x9E3779B97F4A7C15) % 2**64
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31
state = 0
for kind, name, location, checksum in (1, b"main", 3 << 32 | 1, 0), (2, b"f", 2 << 32, 7):
    for word in kind, int.from_bytes(hashlib.md5(name).digest()[:8], "little"), location, checksum:
        state = mix(state, word)
print(f"#{state:016x}")')
    run -0 aggregate < <(tabs <<<'head main:3.1 @ f:2/7:inline g 0 1')
    assert_line "$(tabs <<<"head $expected g 0 1")"
}

@test "a stream reads the same as editors save it" {
    aggregate "$VALID" >clean
    sed 's/$/\r/' "$VALID" | aggregate | cmp - clean
    tr '\n' '\r' <"$VALID" | aggregate | cmp - clean
    { printf '\xef\xbb\xbf' && sed 'G' "$VALID"; } | aggregate | cmp - clean
    sed 's/\t/ \t /g; s/^/  /; s/$/\t/' "$VALID" | aggregate | cmp - clean
    sed 's/^[a-z%~]*/\U&/; s/0a1b2c3d/\U&/g; s/#[0-9a-f]\{16\}/\U&/g' "$VALID" | aggregate | cmp - clean
    head -c -1 "$VALID" | aggregate | cmp - clean
}

@test "a line that awk joined with spaces is read" {
    run -0 records <<<'range app - 0x10 1F 3'
    assert_output 'range app - 10 1f 3'
}

@test "a cut stream is refused wherever it was cut, unless it is called a fragment" {
    printf '%%profpipe\t1\nuser\ta\t12\nuser\tb\t34\n~end\n' >whole
    for ((size = 0; size < $(wc -c <whole) - 1; size++)); do
        run --separate-stderr aggregate < <(head -c "$size" whole)
        assert_failure 1
        assert_output ""
    done
    run -0 --separate-stderr records --fragment < <(head -c -7 whole)
    assert_output 'user a 12'
    assert_diagnostic 'stdin:3: left out the unfinished last line'
}

@test "a whole stream does not hide a cut one" {
    run --separate-stderr aggregate < <(head -n 3 "$VALID" && cat "$VALID")
    assert_refused 'no ~end line'
    run --separate-stderr aggregate "$VALID" /dev/null
    assert_refused '/dev/null: no input'
}

@test "other kinds of file are named with the stage that reads them" {
    run --separate-stderr aggregate < <(printf 'PERFILE2h\0\0\0\0\0\0\0')
    assert_refused 'run perf2ranges on it first'
    run --separate-stderr symbolize < <(printf '\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8Sg\7\0\0\0')
    assert_refused 'run ingest on it first'
    run --separate-stderr aggregate < <(iconv -t UTF-16 "$VALID")
    assert_refused 'UTF-16'
    run --separate-stderr aggregate .
    assert_refused 'Is a directory'
}

@test "ids may be defined in another input" {
    tabs <<<'line #x g 0 1 5' >uses
    tabs <<<'context #x main:1 f:2' >defines
    run -0 records uses defines
    assert_output 'line main:1 @ f:2 g 0 1 5'
}

@test "the limits on depth and line length are refused" {
    chain() {
        awk -v n="$1" -v kind="$2" 'BEGIN {
            print "context #1 - f:1" kind
            for (i = 2; i <= n; i++) print "context #" i " #" i - 1 " f:1" kind
            print "line #" n " g 0 1 5" }'
    }
    chain 16384 | tac | flatten >/dev/null
    run --separate-stderr aggregate < <(chain 16385)
    assert_refused 'limit of 16384 frames'
    chain 2048 :inline | flatten >/dev/null
    run --separate-stderr flatten < <(chain 2049 :inline)
    assert_refused 'limit of 2048'
    run --separate-stderr aggregate < <(tr '\0' x </dev/zero)
    assert_refused 'limit of 64 MiB'
}

@test "-o replaces its file only on success, and a full disk is reported" {
    echo old >out
    run --separate-stderr aggregate -o out <<<'nonsense'
    assert_refused 'unknown record type'
    python3 "$PROGRAMS/random-stream.py" 1 >big
    run --separate-stderr piped 'ulimit -f 1; aggregate -o out big'
    assert_refused 'out: cannot write'
    assert_equal "$(<out)" old
    assert_equal "$(find . -name '.profpipe*')" ""
    run --separate-stderr piped 'aggregate big >/dev/full'
    assert_refused 'No space left on device; free some space'
    cp big same && aggregate -o same same && aggregate big | cmp - same
}

@test "short context ids differ by letter case and leading zeros" {
    for id in a A 1 01; do
        echo "context #$id main:1 f$id:2"
        echo "line #$id g 0 1 5"
    done | tabs | records >out
    assert_equal "$(grep -c '^line main:1 @ f' out)" 4
}

@test "every reader takes an id that another input defines" {
    echo 'context #deep main:1 f:2' | tabs >definitions
    echo 'line #deep g 0 1 5' | tabs >uses
    run -0 records <(ingest uses definitions)
    assert_output 'line main:1 @ f:2 g 0 1 5'
    run -0 explain -f folded uses definitions
    assert_output 'main;f;g 5'
}

@test "a compressed stream is told how to unpack it" {
    echo 'line - f 0 1 5' | aggregate | gzip >in.gz
    for program in aggregate emit ingest perf2ranges; do
        run --separate-stderr $program in.gz
        assert_refused "this is compressed; pipe it through zcat"
    done
}
