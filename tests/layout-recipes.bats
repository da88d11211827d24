# The recipes of layout(1), run as they stand there.

load helpers
load layout

setup() {
    common_setup
    slow
    require "$CLANG" "$LLD"
    mkdir bin
    PATH=$PWD/bin:$PATH
    cp "$PROGRAMS/scattered.c" app.c
    for tool in "clang $CLANG" "llvm-bolt $BOLT" "perf2bolt $PERF2BOLT"; do
        printf '#!/bin/sh\nexec %s "$@"\n' "${tool#* }" >"bin/${tool% *}"
    done
    chmod +x bin/*
}

follow() {
    recipe "$1" >steps
    run -0 bash -eo pipefail steps
    refute_line --partial warning:
    assert_gathered app.fast
}

@test "BOLT gathers and straightens the code" {
    require "$BOLT"
    follow bolt
    assert_straightened app app.fast
}

@test "gold follows the section order" {
    require gcc ld.gold
    follow sections
}

@test "clang and lld follow the clusters" {
    follow clusters
    assert_straightened app app.fast
}

@test "BOLT adds to a compiler profile" {
    require "$BOLT"
    follow profile-and-bolt
    assert_line --regexp 'BOLT-INFO: [3-9] out of [0-9]+ functions .* have non-empty execution profile'
    assert_same "$(./app 50)" "$(./app.fast 50)"
}

@test "clusters add to a compiler profile under ThinLTO" {
    follow thinlto-and-clusters
    [[ $(functions_in app.fast) == *hash.cold* ]]
    assert_same "$(./app 50)" "$(./app.fast 50)"
}

@test "a binary that BOLT rewrote gives profiles for BOLT and the compiler" {
    require "$BOLT"
    follow bolt-again
    assert_straightened app app.fast
    run -0 explain app.prof
    assert_line --regexp ' hash:[0-9.]+ -> hash_step$'
    run --separate-stderr piped 'perf2ranges perf.data | layout -b app.deployed -f symbols'
    assert_refused 'record the one that the linker wrote'
    llvm-bolt app -p app.bolt --pa -o untraceable >/dev/null
    run --separate-stderr layout -b untraceable -f bolt </dev/null
    assert_refused '-enable-bat'
}

@test "lld follows the symbol order, also after functions are renamed" {
    follow symbols
    profpipe -b app -o app.prof -- ./app
    sed -i 's/hash_step/hash_once/g' app.c
    HOT_FUNCTIONS=${HOT_FUNCTIONS/step/once} follow carry
    sed s/hash_step/hash_once/ app.order | same_as new.order
}

@test "clusters for a build with pseudo-probes get a warning, since clang would fail on them" {
    clang -O2 -g -fpseudo-probe-for-profiling -fbasic-block-address-map app.c -o app
    record app
    run -0 --separate-stderr layout -b app -f clusters --symbol-order order app.ranges
    assert_diagnostic -sample-profile-remove-probe
}
