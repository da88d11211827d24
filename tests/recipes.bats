# The recipes of profpipe(7), run as they stand there.

load helpers
load kernel
load live

setup() {
    common_setup
    slow
    mkdir bin
    require hyperfine
    PATH=$PWD/bin:$PATH
    add_flags hyperfine hyperfine --runs 2 --export-csv timings
}

# script PATH: makes a program of the commands on standard input.
script() {
    cat <(echo '#!/bin/bash -e') - >"$1"
    chmod +x "$1"
}

# add_flags NAME PROGRAM FLAG...: recipes that call NAME get PROGRAM, which the flags make report.
add_flags() {
    script "bin/$1" <<<"exec $(printf '%q ' "$(command -v "$2")" "${@:3}") \"\$@\""
}

follow() {
    recipe "$1" >steps
    run -0 bash -eo pipefail steps
    [[ $1 == kernel ]] || assert_equal "$(wc -l <timings)" 3
}

write_app() {
    sed 's/ : 1;$/ : 20000000;/; s/^__attribute__/static &/' "$PROGRAMS/two-callers.c" >app.c
}

@test "clang applies the profile" {
    require "$CLANG"
    write_app
    add_flags clang "$CLANG" -Rpass-analysis=sample-profile
    follow clang
    assert_line --regexp '^app.c:10:.* Applied [1-9][0-9]* samples from profile \(ProbeId'
    refute_line --partial warning:
}

@test "the README's recipe has clang apply the profile" {
    require "$CLANG"
    write_app
    sed -i 's/argc > 1 ?/argc > 2 ?/' app.c # Its argument is no number.
    add_flags clang "$CLANG" -Rpass-analysis=sample-profile
    sed -n '/^Use$/,/^In production/s/^    //p' "$SOURCE/README" >steps
    run -0 bash -eo pipefail steps
    assert_line --regexp '^app.c:10:.* Applied [1-9][0-9]* samples from profile \(ProbeId'
    refute_line --partial warning:
}

@test "gcc applies the profile" {
    require gcc
    write_app
    add_flags gcc gcc -fdump-ipa-afdo-details=dump
    follow gcc
    refute_line --partial warning:
    hottest=$(ingest app.afdo | awk '$1 == "line" && $3 == "step" && $6 > n { n = $6 } END { print n }')
    ((hottest > 10))
    grep -qE "count:? ${hottest}[] ]" dump
}

@test "rustc applies the profile" {
    require rustc
    cp "$PROGRAMS/collatz.rs" app.rs
    add_flags rustc rustc --emit=link,llvm-ir
    follow rust
    refute_line --partial warning:
    id=$(sed -n 's/^define .*5steps.* !prof \(![0-9]*\).*/\1/p' app.ll)
    run -0 grep "^$id = " app.ll
    assert_output --regexp '"function_entry_count", i64 ([2-9]|[1-9][0-9])' # Unsampled, it gets 1.
}

@test "a Cargo build applies the profile" {
    require cargo
    mkdir src
    cp "$PROGRAMS/collatz.rs" src/main.rs
    printf '%s\n' '[package]' 'name = "app"' 'version = "0.1.0"' >Cargo.toml
    script bin/with-ir <<<'exec "$@" --emit=llvm-ir'
    RUSTC_WORKSPACE_WRAPPER=$PWD/bin/with-ir CARGO_NET_OFFLINE=true follow cargo
    cat target/release/deps/app-*.ll >all.ll
    grep -qE '"function_entry_count", i64 ([2-9]|[1-9][0-9])' all.ll
}

@test "a Make build applies the profile" {
    require "$CLANG" make
    write_app
    echo 'app: app.o' >Makefile
    add_flags clang "$CLANG" -Rpass-analysis=sample-profile
    follow make
    assert_line --regexp 'app.c:10:.* Applied [1-9][0-9]* samples from profile \(ProbeId'
    refute_line --partial warning:
}

@test "a Meson build applies the profile" {
    require "$CLANG" meson
    write_app
    printf '%s\n' "project('app', 'c')" "executable('app', 'app.c')" >meson.build
    add_flags clang "$CLANG" -Rpass-analysis=sample-profile
    follow meson
    assert_line --regexp 'app.c:10:.* Applied [1-9][0-9]* samples from profile \(ProbeId'
}

@test "a CMake build applies the profile" {
    require "$CLANG" cmake
    write_app
    printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(app C)' \
        'add_executable(app app.c)' >CMakeLists.txt
    add_flags clang "$CLANG" -Rpass-analysis=sample-profile
    follow cmake
    assert_line --regexp 'app.c:10:.* Applied [1-9][0-9]* samples from profile \(ProbeId'
    refute_line --partial warning:
}

# With the flags of the kernel's scripts/Makefile.autofdo.
mock_kernel_build() {
    mkdir -p scripts fs/xfs
    script scripts/config <<<'echo "$*" >.config'
    sed 's/inner/xfs_inner/; s/outer/xfs_outer/' "$PROGRAMS/module.c" >xfs.c
    cp "$PROGRAMS/module.c" main.c
    script bin/make <<END
grep -q AUTOFDO_CLANG .config
export "\$@"
cc=($CLANG ${KERNEL_FLAGS[*]} -fdebug-info-for-profiling -Rpass-analysis=sample-profile
    -mllvm -enable-fs-discriminator=true -mllvm -improved-fs-discriminator=true
    \${CLANG_AUTOFDO_PROFILE:+"-fprofile-sample-use=\$CLANG_AUTOFDO_PROFILE"})
"\${cc[@]}" -DKERNEL -c main.c
"\${cc[@]}" -c xfs.c -o fs/xfs/xfs.ko
ld main.o -o vmlinux -Ttext=0xffffffff81000000 --defsym=_text=0xffffffff81000000 -e start
END
}

kernel_samples() {
    local module=0xffffffffc0400000 size
    echo 'PERF_RECORD_MMAP -1/0: [0xffffffff9b000000(0x100000) @ 0xffffffff9b000000]: x [kernel.kallsyms]_text'
    echo "PERF_RECORD_MMAP -1/0: [$module(0x4000) @ 0]: x [xfs]"
    branch_text vmlinux 0x1a000000 0x1a000000
    objcopy --redefine-sym xfs_inner=inner --redefine-sym xfs_outer=outer fs/xfs/xfs.ko renamed.ko
    size=$(objdump -h renamed.ko | awk '$2 == ".text" { print "0x" $3 }')
    branch_text renamed.ko "$module" $((module + (size + 15) / 16 * 16))
}

@test "a kernel build applies the profile to vmlinux and to a module" {
    require "$CLANG" ld objdump
    mock_kernel_build
    script bin/perf <<END
[[ \$* == 'record '*':k -a '*'-b '*'-o kernel.data -- '* ]]
$(declare -f branch_text kernel_samples)
kernel_samples >kernel.data
END
    follow kernel
    for file in main.c xfs.c; do
        assert_line --regexp "^$file:17:.* Applied 1 samples from profile"
        assert_line --regexp "^$file:22:.* Applied 1 samples from profile"
    done
}

@test "a few lines of awk stand in for flatten" {
    require "$CLANG"
    "$CLANG" "${PROBE_FLAGS[@]}" "${LINK_FLAGS[@]}" "$PROGRAMS/two-callers.c" -o app
    record_loop 200 perf.data -g -- ./app 50000000000
    recipe awk >steps
    bash -eo pipefail steps
    perf2ranges perf.data | unwind -b app | symbolize -b app >contexts
    grep -q '^context' contexts
    flatten contexts | emit | cmp - app.prof
}

@test "a host sends under a tenth of a recording with stacks, and loses nothing" {
    require "$CLANG" zstd
    mkdir recordings
    app=$(workload js probe)
    record_loop 3000 recordings/1.data -g -- "$app" "$TESTS/workloads/mix.js" 1000000
    recipe host >steps
    bash -eo pipefail steps
    (($(stat -c %s ./*.stream.zst) * 10 < $(stat -c %s recordings/1.data)))
    profpipe -b "$app" -f text recordings >left
    profpipe -b "$app" -f text ./*.stream.zst | same_as left
}
