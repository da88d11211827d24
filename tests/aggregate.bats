load helpers

@test "each type merges by its rule, and sums saturate" {
    run -0 records < <(tabs <<'END'
user a 18446744073709551610
user a 10
attributes - f 0 1
attributes - f 0 3
mark f 1 2 hot
mark f 1 2 warm
counters f 1 2 1,2
counters f 1 2 10,20
counters f 1 1 5
counters f 2 2 3,4
bitmap f 1 1 5
bitmap f 1 1 6
symbol f
symbol f
END
    )
    assert_output - <<'END'
attributes - f 0 3
bitmap f 1 1 7
counters f 1 1 5
counters f 1 2 11,22
counters f 2 2 3,4
mark f 1 2 hot
symbol f
user a 18446744073709551615
END
}

@test "a hashed name merges with its plain name, in contexts too" {
    run -0 records < <(tabs <<'END'
line md5:db956436e78dd5fa:1 @ f:2 md5:db956436e78dd5fa 0 1 5
line main:1 @ f:2 main 0 1 6
END
    )
    assert_output 'line main:1 @ f:2 main 0 1 11'
}

@test "weights apply to sums only, and round once for each input record" {
    printf '%s\n' 'user a 1' 'user a 1' 'user b 10' 'attributes - f 0 2' 'counters f 1 2 3,10' >one
    echo 'user b 1' >two
    run -0 records -w 0.15 -w 3 one two
    assert_output $'attributes - f 0 2\ncounters f 1 2 0,2\nuser a 0\nuser b 5'
    run -0 records -w 0.5,0 one two
    assert_line 'user a 2'
    assert_line 'user b 5'
}

@test "wrong weights are wrong usage" {
    for weights in 1,2 -1 nan 0,5 x 1e10; do
        run -2 --separate-stderr aggregate -w "$weights" /dev/null
        assert_diagnostic weight
    done
}

@test "--normalize gives a short and a long run equal say, from pipes too" {
    printf '%s\n' 'line - f 0 1 300' 'line - f 0 2 700' >long
    printf '%s\n' 'line #c g 0 1 10' 'context #c a:1 b:2' 'head - g 0 1' >short
    expected=$'head - g 0 100\nline - f 0 1 300\nline - f 0 2 700\nline a:1 @ b:2 g 0 1 1000'
    run -0 records --normalize long short
    assert_output "$expected"
    run -0 records --normalize - <(cat short) < <(cat long)
    assert_output "$expected"
    run -0 records --normalize -w 1,2 long short
    assert_line 'head - g 0 200'
    run --separate-stderr aggregate --normalize long - <<<'range app - 1 2 3'
    assert_refused 'inputs of different kinds'
}

@test "order, grouping and spelling do not change the bytes" {
    for seed in 1 2 3 4 5 6; do
        python3 "$PROGRAMS/random-stream.py" "$seed" >input
        aggregate input >whole
        LC_ALL=C sort --check whole
        shuf --random-source=input whole | aggregate | cmp - whole
        aggregate --expand whole | aggregate | cmp - whole
        split -n "r/$((seed + 1))" input "part$seed."
        for part in "part$seed".*; do aggregate "$part"; done | tac | aggregate | cmp - whole
    done
}

@test "--sorted gives the same bytes as merging in memory" {
    for seed in 1 2 3 4; do
        python3 "$PROGRAMS/random-stream.py" "$seed" | aggregate
    done >joined
    aggregate -w 0.5 joined >whole
    LC_ALL=C sort joined | aggregate --sorted -w 0.5 | cmp - whole
}

@test "--sorted refuses input that is out of order or cut" {
    run --separate-stderr aggregate --sorted <<<$'user\tb\t1\nuser\ta\t1'
    assert_refused 'stdin:2: the line is out of order'
    run --separate-stderr aggregate --sorted <<<$'%profpipe\t1\nuser\ta\t1'
    assert_refused 'no ~end line'
}

@test "--sorted takes more keys than fit in its 16 MB" {
    require_no_sanitizer
    seq -f $'line\t-\tfunction%.0f\t0\t1\t5' 1000000 1499999 >keys
    run -0 piped 'ulimit -v 16000; aggregate --sorted keys | wc -l'
    assert_output 500002
    run --separate-stderr piped 'ulimit -v 16000; aggregate keys'
    assert_refused 'out of memory'
}

@test "long work shows progress on a terminal, and nowhere else" {
    require script
    seq -f 'user a%.0f 1' 70000 >many
    slow='{ cat many; sleep 1.3; cat many; } | aggregate -o out'
    run -0 script --quiet --return --command "$slow" /dev/null </dev/null
    assert_output --regexp 'aggregate: [0-9]+ records'
    run -0 piped "$slow"
    assert_output ""
}
