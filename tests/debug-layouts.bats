# One machine code gives one profile, wherever and however its debug information is kept.

load helpers

setup() {
    common_setup
    require "$CLANG" g++ objcopy dwz "$OBJCOPY" "$DWP"
    export HOME=$PWD/home LLVM_VERSION
    cp "$PROGRAMS/apart.cc" .
}

OBJCOPY=llvm-objcopy${LLVM_VERSION:+-$LLVM_VERSION}
DWP=llvm-dwp${LLVM_VERSION:+-$LLVM_VERSION}
ID=00112233445566778899aabbccddeeff00112233

# build COMPILER FIRST_FLAGS [SECOND_FLAGS]: makes `app`, always with the same build-id.
build() {
    local first second
    read -ra first <<<"$2"
    read -ra second <<<"${3-$2}"
    "$1" -O2 -g -ffunction-sections "${first[@]}" -c apart.cc -o one.o
    "$1" -O2 -g -ffunction-sections "${second[@]}" -DSECOND -c apart.cc -o two.o
    cc -no-pie "-Wl,--gc-sections,--build-id=0x$ID" one.o two.o -o app
}

# Builds plainly, and leaves random walks in `walks` and their profile in `expected`.
start_with() {
    build "$@"
    "$TESTS/tools/walk-samples" app 1 200 | perf2ranges |
        sed "s|\t$(realpath app)\t|\t$ID\t|" >walks
    symbolize -b app walks | records >expected
    grep -q '^line .*:inline _ZNK7Counter5mixedEj ' expected
}

assert_same_profile() {
    symbolize "$@" walks | records | diff expected -
}

strip_app() {
    objcopy --only-keep-debug app "$1"
    objcopy --strip-all "${@:2}" app
}

@test "DWARF versions, mixed or not, and compressed sections" {
    for compiler in "$CLANG" g++; do
        start_with "$compiler" -gdwarf-5
        for compression in zlib zlib-gnu; do
            objcopy --compress-debug-sections="$compression" app packed
            assert_same_profile -b packed
        done
        "$OBJCOPY" --compress-debug-sections=zstd app packed
        assert_same_profile -b packed
        build "$compiler" -gdwarf-4 -gdwarf-5
        assert_same_profile -b app
    done
}

@test "split DWARF, in .dwo files that may have moved, and in packages" {
    for compiler in "$CLANG" g++; do
        start_with "$compiler" ""
        for version in 4 5; do
            build "$compiler" "-gdwarf-$version -gsplit-dwarf"
            assert_same_profile -b app
            mkdir -p moved && mv app ./*.dwo moved
            assert_same_profile -b moved/app
            mv moved/* .
            # llvm-dwp never finishes on gcc's DWARF 5, and GNU's dwp only knows version 4.
            [[ $compiler == "$CLANG" || $version == 4 ]] || continue
            "$DWP" -e app -o app.dwp && rm ./*.dwo
            assert_same_profile -b app
            rm app.dwp
            run --separate-stderr symbolize -b app walks
            assert_refused '.dwo is missing'
        done
    done
}

@test "a .dwo file that libdw cannot read is refused with a command that mends it" {
    start_with "$CLANG" ""
    build "$CLANG" -gsplit-dwarf
    "$OBJCOPY" --compress-debug-sections=zstd one.dwo
    run --separate-stderr symbolize -b app walks
    ((status == 0)) || assert_refused 'run llvm-dwp -e app -o app.dwp'
    "$DWP" -e app -o app.dwp
    assert_same_profile -b app
}

@test "dwz, with a shared file of either kind" {
    start_with g++ ""
    cp app plain
    for kind in --no-import-optimize --dwarf-5; do
        cp plain app && cp plain other
        dwz "$kind" -m shared.debug app other
        assert_same_profile -b app
        mkdir -p elsewhere && mv shared.debug elsewhere
        run --separate-stderr symbolize -b app walks
        assert_refused 'shared.debug, which was not found'
        assert_same_profile -b app --debug-path elsewhere
    done
}

@test "a stripped binary's debug file is found by link, build-id, cache or option" {
    start_with "$CLANG" ""
    strip_app linked.dbg --add-gnu-debuglink=linked.dbg
    assert_same_profile -b app
    mkdir .debug && mv linked.dbg .debug
    assert_same_profile -b app
    mv .debug/linked.dbg renamed
    run --separate-stderr symbolize -b app walks
    assert_refused 'its debug file linked.dbg was not found'
    assert_same_profile -b app --debug-path renamed
    install -D renamed "store/.build-id/00/${ID:2}.debug"
    assert_same_profile -b app --debug-path store
    install -D renamed "home/.debug/.build-id/00/${ID:2}/debug"
    assert_same_profile -b app
    # Without -b, the binary too comes from perf's cache.
    mv app "home/.debug/.build-id/00/${ID:2}/elf"
    assert_same_profile
}

@test "another build's debug file is refused, also without build-ids" {
    start_with "$CLANG" ""
    sed -i "s|\t$ID\t|\t$PWD/app\t|" walks
    objcopy --remove-section=.note.gnu.build-id app
    symbolize -b app walks | records >expected
    strip_app app.dbg --add-gnu-debuglink=app.dbg
    assert_same_profile -b app
    echo >>app.dbg
    run --separate-stderr symbolize -b app walks
    assert_refused 'app.dbg belongs to another build'
}

@test "a library that cannot be read is left out and counted, unless it was asked for" {
    start_with "$CLANG" ""
    "$CLANG" -O2 -g -fPIC -shared -Wl,-Bsymbolic "$PROGRAMS/assorted.c" -o whole.so
    "$TESTS/tools/walk-samples" whole.so 1 50 | perf2ranges | sed 's/whole\.so/lib.so/g' >library
    ranges=$(awk '$1 == "range" { sum += $NF } END { print sum }' library)
    printf 'sample %s 1100 1100>1100 1\nip %s - 1100 1\n' "$PWD/lib.so" "$PWD/lib.so" >raw
    # What a failed reader held is never released.
    export ASAN_OPTIONS=detect_leaks=0
    for section in .debug_line .debug_info .strtab; do
        cp whole.so lib.so
        read -r start size < <(readelf -SW lib.so | sed 's/.*\] //' |
            awk -v name="$section" '$1 == name { print "0x" $4, "0x" $5 }')
        head -c $((size)) /dev/zero | tr '\0' '\377' |
            dd of=lib.so bs=1 seek=$((start)) conv=notrunc status=none
        run -0 --separate-stderr symbolize -o out walks library
        assert_diagnostic "lib.so is left out, as it cannot be read: $PWD/lib.so"
        records out | grep -x "skipped $PWD/lib.so ranges in binaries that cannot be read $ranges"
        grep '^line ' expected >left
        records out | grep '^line ' | same_as left
        run --separate-stderr symbolize -b app -b lib.so walks library
        assert_refused "lib.so: "
        unwind raw | ip2ranges >/dev/null
    done
}

teardown() {
    [[ -z ${server-} ]] || kill "$server"
}

@test "debuginfod is asked only if it is set up" {
    start_with "$CLANG" ""
    mkdir -p "served/buildid/$ID"
    strip_app "served/buildid/$ID/debuginfo"
    mkfifo greeting
    python3 -u -m http.server 0 --bind 127.0.0.1 --directory served >greeting 2>requests 3>&- &
    server=$!
    read -r _ _ _ _ _ port _ <greeting
    run --separate-stderr symbolize -b app walks
    assert_refused 'no debug information'
    assert [ ! -s requests ]
    no_proxy=127.0.0.1 DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache \
        assert_same_profile -b app
    grep -q "GET /buildid/$ID/debuginfo" requests
}

@test "a damaged package or compressed section never crashes it" {
    start_with "$CLANG" -gsplit-dwarf
    "$DWP" -e app -o whole.dwp && rm ./*.dwo
    "$OBJCOPY" --compress-debug-sections=zstd app
    RANDOM=7
    for _ in {1..25}; do
        cp whole.dwp app.dwp
        printf '\xff' | dd of=app.dwp bs=1 seek=$((RANDOM % $(wc -c <app.dwp))) conv=notrunc status=none
        run symbolize -b app walks -o /dev/null
        ((status <= 1)) || fail "status $status: $output"
    done
}
