# What real builds bring: functions that a compiler generates, splits or folds, newer instructions,
# other languages, and binaries that are not where they were.
# shellcheck disable=SC2154,SC2016 # `run` sets stderr, and the quoted dollars are awk's.

load helpers
load kernel

setup() {
    common_setup
    require "$CLANG" gcc g++ python3
    export LLVM_VERSION
}

# step PROGRAM: records it into PROGRAM.data.
step() {
    "$(stepper)" "${@:2}" -n 40 -i 0 -o "$1.data" -- "./$1"
}

walk() {
    "$TESTS/tools/walk-samples" "$1" 1 200 | perf2ranges
}

# A main that calls work without end.
write_app() {
    cat >app.c <<'END'
volatile unsigned sink;
static inline unsigned mix(unsigned x)
{
    if (x & 4)
        sink = x;
    return x * 7;
}
__attribute__((noinline)) unsigned work(unsigned x)
{
    if (x % 3 == 0)
        sink += x;
    return mix(x);
}
int main(void) { for (unsigned i = 0;; i++) sink = work(i); }
END
}

@test "clang applies the counts of a coroutine's body, whose resumptions are no calls" {
    local flags=(-std=c++20 -O2 -g -fdebug-info-for-profiling) line
    cp "$PROGRAMS/coroutine.cc" .
    "$CLANGXX" "${flags[@]}" coroutine.cc -o app
    step app
    perf2ranges app.data | symbolize -b app | tee stream | emit -o app.prof
    run -1 grep -E '\.resume|^head.*numbers.*[0-9]{2}$' stream
    line=$(grep -n 'the rare call' coroutine.cc | cut -d : -f 1)
    run -0 "$CLANGXX" "${flags[@]}" -fprofile-sample-use=app.prof -Rpass-analysis=sample-profile -c coroutine.cc
    assert_line --regexp "^coroutine.cc:$line:.*Applied [1-9]"
}

@test "g++ applies the counts of a coroutine's body, which has no first line" {
    g++ -std=c++20 -O2 -g "$PROGRAMS/coroutine.cc" -o app
    step app
    perf2ranges app.data | symbolize -b app | emit -f gcc -o app.afdo
    g++ -std=c++20 -O2 -g -fauto-profile=app.afdo -fdump-ipa-afdo=dump -c "$PROGRAMS/coroutine.cc"
    run -0 awk '/<bb [0-9]+> \[/ { block = $0 } /= leaf \(/ { print block }' dump
    assert_output --regexp 'count: [1-9]'
}

@test "other functions that GCC generates count from their own first line too" {
    cat >app.cc <<'END'
volatile int sink;
struct part { part(); };
part::part() { sink++; }

struct whole { part a, b; };
int main(int count, char **)
{
#pragma omp parallel for
    for (int i = 0; i < count * 100; i++) {
        whole made;
        sink = i;
    }
}
END
    g++ -O2 -g -fopenmp -fno-inline app.cc -o app
    walk app | symbolize -b app | records >profile
    assert_equal "$(awk '$1 == "source" && $2 ~ /whole/ { print $3 }' profile)" 5
    assert_equal "$(awk '$1 == "target" && $3 ~ /omp_fn/ { print $5 }' profile)" 2
}

@test "functions that gold folded keep one name, first line and lines" {
    require ld.gold
    for name in first second third; do
        printf '__attribute__((noinline)) unsigned %s(unsigned x)\n{\n' $name
        printf '    if (x %% 8 == 0)\n        sink = x;\n    return x * 5;\n}\n'
    done | cat <(echo 'volatile unsigned sink;') - >app.c
    echo 'int main(int n, char **w) { return first(n) + second(n) + third(n); }' >>app.c
    gcc -O2 -g -fno-ipa-icf -ffunction-sections -fuse-ld=gold -Wl,--icf=all app.c -o app
    assert_equal "$(nm app | awk '/first|second|third/ { print $1 }' | uniq | wc -l)" 1
    run -0 awk '$1 == "line" && $3 != "main" { print int($5) }' <(walk app | symbolize -b app | records)
    assert_equal "$(sort -u <<<"$output" | xargs)" "2 3 4 5"
}

@test "split DWARF 4 with inlining in the skeleton gives the profile of plain DWARF" {
    write_app
    for split in '' '-gsplit-dwarf -fsplit-dwarf-inlining'; do
        # shellcheck disable=SC2086 # Several flags, or none.
        "$CLANG" -O2 -gdwarf-4 -fdebug-info-for-profiling $split -c app.c
        "$CLANG" app.o -o app
        walk app | symbolize -b app | emit -f text >"profile${split:+.split}"
    done
    same_as profile <profile.split
    grep -q ': mix:' profile
}

@test "CFI's jump tables and target_clones are no clash of names" {
    write_app
    sed 's/noinline/target_clones("sse4.2", "default")/' app.c >clones.c
    sed 's/^int main.*/unsigned (*volatile call)(unsigned) = work; int main(void) { return call(1); }/' app.c >cfi.c
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" clones.c -o clones
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" -flto=thin -fvisibility=hidden -fsanitize=cfi-icall \
        -fno-sanitize-ignorelist cfi.c -o cfi
    for app in clones cfi; do
        (($(nm $app | grep -c ' work') > 1))
        run -0 --separate-stderr symbolize -b $app <(walk $app)
        assert_output --partial work
        refute [ "${stderr/share one name/}" != "$stderr" ]
    done
}

@test "one routine without a frame pointer does not discredit a program's stacks" {
    cat >app.c <<'END'
volatile long sink;
void rare(void);
__attribute__((noinline)) void hot(void) { for (int i = 0; i < 300; i++) sink += i; }
int main(void) { for (;;) { hot(); rare(); } }
__asm__(".globl rare; .type rare, @function; rare: push %rbp; mov $60, %ebp; 1: dec %ebp; jnz 1b;"
        "pop %rbp; ret; .size rare, . - rare");
END
    "$CLANG" "${LINE_FLAGS[@]}" app.c -o app
    step app -g
    run -0 --separate-stderr unwind <(perf2ranges app.data)
    assert_output --partial "of code without frame pointers"
    assert_diagnostic
}

@test "APX code is decoded as llvm-objdump decodes it" {
    "$CLANG" -mapxf -E - </dev/null >/dev/null || skip "this clang has no APX"
    "$CLANG" "${LINE_FLAGS[@]}" "${LINK_FLAGS[@]}" -march=diamondrapids "$PROGRAMS/assorted.c" -o app
    "llvm-objdump-$LLVM_VERSION" -d app >listing
    grep -qE ':\s+d5 ' listing && grep -qE ':\s+62 .[4c] ' listing
    awk -F : '/^ +[0-9a-f]+:/ { sub(/ +/, ""); printf "range\t[absolute]\t-\t%s\t%s\t1\n", $1, $1 }' listing >all
    symbolize -b app all >profile
    run -1 grep 'inside an instruction' profile
    walk app | symbolize -b app >profile
    run -1 grep -E 'inside an instruction|cannot make|pass a call' profile
}

@test "the code after a call that the kernel has shortened keeps its count" {
    cat >calls.c <<'END'
volatile int sink;
__attribute__((section(".init.data"), used)) static int setting = 1;
__attribute__((section(".init.text"))) void start(void) {}
void through(void (*function)(void))
{
    function();
    sink = 1;
}
__asm__(".globl __x86_indirect_thunk_rdi, __fentry__, __x86_return_thunk\n"
        "__x86_indirect_thunk_rdi: ret\n__fentry__: ret\n__x86_return_thunk: ret\n");
END
    gcc "${KERNEL_FLAGS[@]}" -mindirect-branch=thunk-extern -mindirect-branch-register -static calls.c \
        -o vmlinux -Wl,-Ttext=0xffffffff81000000,--defsym=_text=0xffffffff81000000,-e,start
    read -r call end < <(objdump --disassemble=through vmlinux |
        awk '/indirect_thunk|return_thunk/ { printf "0x%s ", substr($1, 11, 6) } END { print "" }')
    # The call returns 2 bytes on if it was patched, and 5 if not.
    printf 'range [kernel.kallsyms]_text - %x %x %d\n' $((call + 2)) "$end" 30 $((call + 5)) "$end" 4 |
        tabs | symbolize -b vmlinux | records >profile
    grep -qx 'line - through 0 3 34' profile
}

@test "a kernel's stream gives one profile in any order" {
    gcc "${KERNEL_FLAGS[@]}" -DKERNEL -static "$PROGRAMS/module.c" -o vmlinux -Wl,--build-id \
        -Wl,-Ttext=0xffffffff81000000,--defsym=_stext=0xffffffff80f00000,--defsym=_text=0xffffffff81000000,-e,start
    id=$(symbolize --list -b vmlinux | cut -f 1)
    {
        echo 'PERF_RECORD_MMAP -1/0: [0xffffffff80f00000(0x900000) @ 0xffffffff80f00000]: x [kernel.kallsyms]_stext'
        branch_text vmlinux 0 0 | sed 's/^ \([0-9a-f]*\)/\t\1\n/'
    } | perf2ranges | sed -E "s/^(binary|samples?)\t[^\t]*/\1\t$id/" >stream
    unwind -b vmlinux stream | symbolize -b vmlinux | records >expected
    grep -q '^line outer:.* inner ' expected
    tac stream | unwind -b vmlinux | tac | symbolize -b vmlinux | records | same_as expected
}

@test "a program that ran from a memfd is the one given" {
    write_app
    gcc -O2 -g app.c -o app
    walk app >stream
    symbolize -b app stream | emit -f text >expected
    for name in app launched; do
        sed "s|$PWD/app|/memfd:$name|g" stream | symbolize -b app | emit -f text | same_as expected
    done
    gcc -O1 -g app.c -o app
    run --separate-stderr symbolize -b app <(sed "s|$PWD/app|/memfd:launched|g" stream)
    assert_refused "not the binary that was recorded"
}

@test "losing most samples for want of a binary fails, unless the user accepts it" {
    write_app
    gcc -O2 -g app.c -o small
    walk small >small.stream
    sed "s|$PWD/small|/elsewhere/app|g" small.stream | aggregate -w 9 >missing.stream
    run --separate-stderr symbolize small.stream missing.stream
    assert_refused "90% of the samples would be lost for want of /elsewhere/app: No such file"
    symbolize --allow-missing small.stream missing.stream | grep -q '^line'
    symbolize -b small small.stream missing.stream | grep -q '^line'
    sed 's|/elsewhere/app|[kernel.kallsyms]_text|g' missing.stream | symbolize small.stream - | grep -q '^line'
}

@test "any of a binary's recorded paths will do, in any order, and an empty one hides none" {
    write_app
    gcc -O2 -g -Wl,--build-id app.c -o app
    gcc -O1 -g -Wl,--build-id app.c -o another
    id=$(symbolize --list -b app | cut -f 1)
    walk app | sed "s|\t$PWD/app\t|\t$id\t|" >stream
    symbolize stream | emit -f text >expected
    printf 'binary\t%s\t%s\n' "$id" - "$id" "$PWD/another" >others
    symbolize others stream | emit -f text | same_as expected
    symbolize stream others | emit -f text | same_as expected
    run -0 --separate-stderr emit -f text <(symbolize stream; printf 'binary 0123456789 %s\nsamples 0123456789 1\n' - /lib/real.so)
    assert_diagnostic "other binaries: /lib/real.so"
}

@test "two releases of one program are not added up, but two builds of one release are" {
    write_app
    mkdir old same
    gcc -O2 -g app.c -o old/app
    gcc -O2 -g -no-pie app.c -o same/app
    sed -i 's/sink += x;/&\n    sink ^= 5;/' app.c
    gcc -O2 -g app.c -o app
    run --separate-stderr symbolize -b old/app -b app <(walk old/app) <(walk app)
    assert_refused "are different releases of one program"
    run -0 --separate-stderr symbolize -b old/app -b same/app <(walk old/app) <(walk same/app)
    refute [ "${stderr/share one name/}" != "$stderr" ]
}

@test "samples of one branch, and samples whose own address is unmapped, get true messages" {
    write_app
    gcc -O2 -g app.c -o app
    walk app >stream
    run --separate-stderr symbolize -b app <(grep -v '^range' stream)
    assert_refused "its samples have branches but no ranges"
    { sed "s|^samples\t$PWD/app|samples\t[unknown]|" stream && echo 'range /lib/other.so - 1 2 1'; } |
        symbolize -b app | emit -f text | grep -q '^work:[1-9]'
}

@test "advice on debug information fits the compiler and the fault" {
    write_app
    gcc -O2 -g app.c -o good
    for case in '.go.buildinfo:go build -pgo' '.comment:-Cdebuginfo=2'; do
        objcopy --strip-debug --remove-section=.comment good app
        echo 'rustc version 1.95' >contents
        objcopy --add-section "${case%%:*}=contents" app
        run --separate-stderr symbolize -b app <(walk app)
        assert_refused "${case#*:}"
    done
    head -c 200 /dev/zero >contents
    objcopy --update-section .debug_abbrev=contents good app
    run --separate-stderr symbolize -b app <(walk app)
    assert_refused "damaged"
}
