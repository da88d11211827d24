load helpers

setup() {
    common_setup
    tabs >profile <<'END'
line - main 0 1 100
target - main 0 1 _ZN4json5parseEPKc 100
line main:1 _ZN4json5parseEPKc 0 1 600
line main:1 @ _ZN4json5parseEPKc:2:inline _ZL4nextv.__uniq.123 0 0 250
line main:2 _RNvCs1234_7mycrate4work 0 1 50
END
}

build_and_record() {
    require "$CLANG"
    cp "$PROGRAMS/two-callers.c" .
    "$CLANG" "$@" "${LINK_FLAGS[@]}" two-callers.c -o app
    "$(stepper)" -i 0 -o app.data -- ./app 100 >/dev/null
}

@test "top lists functions, contexts and targets, demangled" {
    run -0 explain profile
    assert_line --regexp '^ +60.0% +600  json::parse$'
    assert_line --regexp '^ +5.0% +50  mycrate::work$'
    assert_line --regexp '^ +25.0% +250  next <- json::parse <- main$'
    assert_line --regexp '^ +100.0% +100  main:1 -> json::parse$'
    run -0 explain -n 1 --parameters profile
    assert_line --partial 'json::parse(char const*)'
    refute_line --partial mycrate
}

@test "long template arguments are elided, also those that libiberty cannot read" {
    run -0 explain -f folded < <(tabs <<'END'
line - _ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE5clearEv 0 1 1
line - _ZN3BoxIiElsEi 0 1 2
line - _ZN3BoxI45a_name_that_is_long_and_then_ends_in_operatorE3getEv 0 1 4
line - _ZN3Box3getIiTnNSt9enable_ifIXsr3std7is_sameIT_iEE5valueEiE4typeELi0EEEvv 0 1 3
END
    )
    assert_line 'std::vector<...>::clear 1'
    assert_line 'Box<int>::operator<< 2'
    assert_line 'Box::get<...> 3'
    assert_line 'Box<...>::get 4'
}

@test "the verdict tells too few samples from enough, and names other binaries" {
    run -0 explain profile <(tabs <<<$'symbolized app 100\nsamples libc 300')
    assert_line 'Too few samples (100) for a steady profile: record about 10 times as long.'
    assert_line --partial '75% of the samples lie in other binaries'
    run -0 explain <(aggregate -w 100 profile) <(tabs <<<'symbolized app 10000')
    assert_line --partial 'Enough samples'
}

@test "folded stacks add up to the profile, from a stream or a compiler's file" {
    expected=$'main 100\nmain;json::parse 600\nmain;json::parse;next 250\nmain;mycrate::work 50'
    run -0 explain -f folded profile
    assert_output "$expected"
    run -0 piped 'flatten --nest profile | emit | explain -f folded | sort'
    assert_line 'main;json::parse;next 250'
    run -0 explain -f folded <<<$'line\t-\ta;b\\nc\t0\t1\t5'
    assert_output 'a\x3bb\x0ac 5'
}

@test "source shows the counts beside their lines" {
    printf '%s\r\n' 'one' 'two' 'three' 'four' 'five' 'six' >moved.c
    tabs >placed <<'END'
source f 2 /old/moved.c
line - f 0 1 7
line - f 0 1.2 9
line - f 0 4 0
line - g 0 1 16
END
    run -0 explain -f source -C 0 --path-map /old=. placed
    assert_output - <<'END'
/old/moved.c
             9      3 | three
                  ...
             0      6 | six

50.0% of the counts have no known line.
END
    run -0 explain -f source placed
    assert_line '/old/moved.c (No such file or directory; see --path-map)'
    assert_line '             9      3 | in f'
    run --separate-stderr explain -f source profile
    assert_refused 'give the profiled binary with -b'
}

@test "source finds the lines of real line-based and probe profiles" {
    for flag in -fdebug-info-for-profiling -fpseudo-probe-for-profiling; do
        build_and_record "${COMMON_FLAGS[@]}" "$flag"
        perf2ranges app.data | symbolize -b app >stream
        explain -f source stream >from-stream
        grep -E '^ +[1-9][0-9]* +10 \| +value = value % 7' from-stream
        emit --md5 stream | explain -f source -b app | cmp - from-stream
    done
}

@test "source disassembles an address stream, and lists what does not fit" {
    require objdump
    build_and_record "${LINE_FLAGS[@]}"
    offset=$(objdump -dF app | sed -n 's/.*<gentle> (File Offset: 0x\(.*\)):/\1/p')
    second=$(printf %x $((0x$offset + 1)))
    run -0 explain -f source -b app < <(tabs <<END
binary app app
range app - $offset $second 7
range app - $second $second 5
range app - $offset $(printf %x $((0x$offset + 2))) 99
END
    )
    assert_line --regexp "^ +7 +$offset +15  push rbp$"
    assert_line --regexp "^ +12 +$second +15  mov rbp, rsp$"
    assert_line --regexp 'call 0x[0-9a-f]+ <step>$'
    assert_line 'Records that do not fit the instructions: 1'
    run -0 piped 'perf2ranges app.data | explain -f source'
    assert_line --regexp 'ret  ; taken [1-9]'
    run --separate-stderr piped 'perf2ranges app.data | explain'
    assert_refused 'run symbolize on it first'
}

@test "--check reports each fault with its line" {
    run -0 explain --check "$SOURCE/schemas/valid.stream"
    assert_output 'valid records: 29'
    run --separate-stderr explain --check < <(tabs <<'END'
user a many
user a 1
range app - 20 10 1
lines - f 0 1 1
ip app main:1 10 1
END
    )
    assert_refused 'stdin:1: invalid COUNT'
    assert_diagnostic 'stdin:3: the range ends before it starts'
    assert_diagnostic 'stdin:4: unknown record type'
    assert_diagnostic 'stdin:5: ip records have addresses as their context'
    assert_output ""
}
