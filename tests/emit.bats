# What emit refuses, and what it says it left out.

load helpers

@test "skipped records make one summary, and other binaries get their share" {
    run -0 --separate-stderr emit -f text <<END
line - main 0 1 5
binary 0123abcd /lib/libc.so.6
symbolized app 70
samples 0123abcd 25
samples /lib/libm.so.6 5
range 0123abcd - 10 20 3
$(printf 'skipped\t%s\tranges\tthat run backwards\t6\n' app 0123abcd)
$(printf 'skipped\tapp\tbranches\tin the kernel\t20')
END
    assert_output $'main:5:0\n 1: 5'
    assert_equal "${stderr-}" "emit: left out 20 branches in the kernel; 12 ranges that run backwards
emit: left out 30.0% of the samples (30 of 100), which belong to other binaries: /lib/libc.so.6 (25.0%), /lib/libm.so.6 (5.0%)"
}

@test "an empty profile is an error that names the sampled binary, and leaves the old file" {
    echo old >out.prof
    run --separate-stderr emit -o out.prof <<<$'symbolized app 0\nsamples libhot.so 9\nrange libhot.so - 1 2 3'
    assert_refused "the samples are in libhot.so"
    run --separate-stderr emit -o out.prof <<<$'%profpipe 1\n~end'
    assert_refused "the profile would be empty"
    run --separate-stderr emit -o out.prof <<<$'%profpipe 1\nline - main 0 1 5'
    assert_refused "a stage died"
    assert_equal "$(<out.prof)" old
    run -0 --separate-stderr emit -o out.prof <<<'line - main 0 1 0'
    assert_diagnostic "every count is zero"
}

@test "a full disk is an error" {
    for format in text extbinary gcc; do
        run --separate-stderr emit -f "$format" -o /dev/full <<<'line - main 0 1 5'
        assert_refused "No space left on device"
    done
}

@test "unprocessed addresses name the missing stage" {
    run --separate-stderr emit <<<'range app - 1 2 3'
    assert_refused "run symbolize"
    run --separate-stderr emit <<<'ip app - 1 3'
    assert_refused "run ip2ranges and symbolize"
    run --separate-stderr emit <<<'sample app 10,20 8>10 1'
    assert_refused "run unwind and symbolize"
    run --separate-stderr emit <<<$'line - f 0 1 5\nsymbolized app 1\nsamples app 1\nrange app - 1 2 3'
    assert_refused "addresses in app beside the profile"
}

@test "the heaviest version of a function is kept, and the rest are reported" {
    run -0 --separate-stderr emit -f text <<'END'
line - f 11 1 30
line - f 22 1 20
line main:2/5:inline f 11 1 1
line main:2/5:inline f 22 1 100
END
    assert_output - <<'END'
main:100:0
 2: f:100
  1: 100
  !CFGChecksum: 22
 !CFGChecksum: 5
f:20:0
 1: 20
 !CFGChecksum: 22
END
    assert_diagnostic "f: kept the version with checksum 22, and left out 31 samples of the version with checksum 11"
}

@test "kinds that one file cannot hold are refused" {
    run --separate-stderr emit <<<$'line - f 7 1 5\nline - g 0 1 5'
    assert_refused "mixes probe-based profiles (f) with line-based ones (g)"
    run --separate-stderr emit <<<$'line - f 0 1 5\ncounters g 1 1 5'
    assert_refused "stdin:2: the input mixes sample and instrumentation profiles"
}

@test "among contexts, inlinees become contexts" {
    run -0 --separate-stderr emit -f text <<<$'line main:1 f 0 1 5\nline main:1:inline f 0 1 2'
    assert_output $'[main:1 @ f]:7:2\n 1: 7\n !Attributes: 1\n[main]:2:0\n 1: 2 f:2'
    assert_diagnostic "1 inlinees became contexts"
}

@test "what a compiler would misread is refused" {
    run --separate-stderr emit <<<'line - f 0 65536 5'
    assert_refused "f has a location at offset 65536"
    for name in 'two\nlines' '[f' 12345678901; do
        run --separate-stderr emit -f text <<<"line - $name 0 1 5"
        assert_refused "no way to write the name $name"
        run -0 records < <(emit <<<"line - $name 0 1 5" | ingest)
        assert_line "line - $name 0 1 5"
    done
}

@test "an inlinee that text would take for a list of vtables is refused" {
    run --separate-stderr emit -f text <<<'line f:1:inline vtables\tx 0 1 5'
    assert_refused 'no way to write the name vtables\tx'
}

@test "counts saturate" {
    run -0 emit -f text <<<$'line - f 0 1 18446744073709551615\nline - f 0 1 2\nline - f 0 2 2'
    assert_output $'f:18446744073709551615:0\n 1: 18446744073709551615\n 2: 2'
}

@test "options of another format are wrong usage" {
    run -2 --separate-stderr emit -f text --md5
    assert_diagnostic "--md5 needs -f extbinary"
    run -2 --separate-stderr emit --gcc-version 14
    assert_diagnostic "--gcc-version needs -f gcc"
}
