# Compilers, linkers and kinds of binary.

load helpers
load kernel
load live

# Prints the three hottest functions, by name.
hot_functions() {
    record_loop 1500 run.data -- "$1" forever
    perf2ranges run.data | symbolize -b "$1" | explain -n 3 | awk '/^ / && ++n <= 3 { print $3 }' |
        sort | xargs
}

@test "every compiler, linker and layout gives the same hot functions" {
    require "$CLANG" g++ ld.gold mold
    for compiler in "$CLANG" g++; do
        for unit in FIRST SECOND; do
            "$compiler" -O2 -g -fPIE -ffunction-sections "-D$unit" -c "$PROGRAMS/apart.cc" -o "$unit.o"
        done
        while read -ra flags; do
            "$CLANG" "${flags[@]}" FIRST.o SECOND.o -o app
            assert_equal "$compiler ${flags[*]}: $(hot_functions ./app)" \
                "$compiler ${flags[*]}: Counter::add Counter::mixed walk"
        done <<'END'
-fuse-ld=bfd -pie -Wl,--gc-sections
-fuse-ld=bfd -static -Wl,-z,noseparate-code,-z,max-page-size=0x200000
-fuse-ld=gold -no-pie -Wl,--icf=all,--gc-sections
-fuse-ld=lld -pie -Wl,--icf=all,--gc-sections,-z,max-page-size=0x10000
-fuse-ld=lld -static-pie -Wl,--no-rosegment,--build-id=none
-fuse-ld=mold -pie -Wl,--icf=all,--gc-sections
-fuse-ld=mold -no-pie -Wl,-z,separate-loadable-segments
END
    done
}

@test "link-time optimization gives the same hot functions" {
    require "$CLANG" g++
    for build in "$CLANG -flto=thin -fuse-ld=lld" "$CLANG -flto -fuse-ld=lld" "g++ -flto"; do
        read -ra command <<<"$build -O2 -g -Wno-unused-command-line-argument"
        "${command[@]}" -c "$PROGRAMS/apart.cc" -o one.o
        "${command[@]}" -DSECOND -c "$PROGRAMS/apart.cc" -o two.o
        "${command[@]}" one.o two.o -o app
        assert_equal "$build: $(hot_functions ./app)" "$build: Counter::add Counter::mixed walk"
    done
}

assert_kernel_profile() {
    run -0 records <(perf2ranges perf.txt | symbolize "$@")
    assert_line 'target - outer 0 2 inner 1'
    assert_line 'line - inner 0 2 1'
    assert_line 'head - outer 0 1'
    refute_line --partial skipped
}

@test "a kernel at a randomized base, with the code that it rewrites" {
    require gcc objdump
    gcc "${KERNEL_FLAGS[@]}" -DKERNEL -static "$PROGRAMS/module.c" -o vmlinux \
        -Wl,-Ttext=0xffffffff81000000,--defsym=_text=0xffffffff81000000,-e,start
    {
        echo 'PERF_RECORD_MMAP -1/0: [0xffffffff9b000000(0x100000) @ 0xffffffff9b000000]: x [kernel.kallsyms]_text'
        branch_text vmlinux 0x1a000000 0x1a000000
    } >perf.txt
    assert_kernel_profile -b vmlinux
}

@test "a relocatable module, also with compressed or separate debug information" {
    require gcc objdump
    gcc "${KERNEL_FLAGS[@]}" -r -Wl,--build-id "$PROGRAMS/module.c" -o my-module.ko
    size=$(objdump -h my-module.ko | awk '$2 == ".text" { print "0x" $3 }')
    for name in '[my_module]' /lib/modules/6.1/my-module.ko.xz; do
        {
            echo "PERF_RECORD_MMAP -1/0: [0xffffffffc0400000(0x4000) @ 0]: x $name"
            branch_text my-module.ko 0xffffffffc0400000 $((0xffffffffc0400000 + (size + 15) / 16 * 16))
        } >perf.txt
        assert_kernel_profile -b my-module.ko
    done
    objcopy --only-keep-debug --compress-debug-sections=zlib my-module.ko module.debug
    objcopy --strip-debug --add-gnu-debuglink=module.debug my-module.ko
    assert_kernel_profile -b my-module.ko
    gzip my-module.ko
    run --separate-stderr symbolize -b my-module.ko.gz /dev/null
    assert_refused 'unpack it'
}
