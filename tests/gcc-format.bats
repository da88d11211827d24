# GCC's AutoFDO files, through emit and ingest.
# shellcheck disable=SC2016 # The dollars are awk's.

load helpers

# through_gcc OPTION...: LLVM text, after a trip through a GCC file.
through_gcc() {
    ingest | emit -f gcc "$@" | ingest | emit -f text
}

@test "gcc applies the counts and the call targets" {
    require gcc
    printf 'hot.isra.0:0:40\n 2: 40\n 4: 40\n 4.1: 1000\n 5: 1000\n 6: 875 other:875\n 9: 40\n' >in.txt
    printf ' 8: triple:125\n  2: 125\n' >>in.txt
    release=$(gcc -dumpversion)
    ingest in.txt | emit -f gcc --gcc-version "${release%%.*}" -o profile
    run -0 gcc -O2 -g -Werror -c -fauto-profile=profile -fdump-ipa-afdo-details=dump \
        "$PROGRAMS/branches.c"
    assert_output ""
    for count in 40 1000 875 125; do
        grep -qE "count:? ${count}[] ]" dump || fail "the dump lacks the count $count"
    done
}

@test "a recording of a gcc build becomes a profile that gcc applies" {
    require gcc
    cat >main.c <<'END'
int hot(int, int (*)(int));
int other(int x) { return x ^ 5; }
int main(void) { for (volatile int sum;;) sum = hot(1000, other); }
END
    gcc -O2 -g main.c "$PROGRAMS/branches.c" -o app
    "$(stepper)" -n 40 -i 0 -o perf.data -- ./app
    perf2ranges perf.data | symbolize -b app | emit -f gcc -o profile
    gcc -O2 -g -c -fauto-profile=profile -fdump-ipa-afdo-details=dump "$PROGRAMS/branches.c"
    indirect=$(ingest profile | awk '$1 == "line" && $3 == "hot" && int($5) == 6 && $6 > n { n = $6 } END { print n }')
    ((indirect > 100))
    grep -qE "count:? ${indirect}[] ]" dump
}

@test "a local C++ function keeps its counts through LTO and cloning" {
    require g++
    cat >app.cc <<'END'
namespace {
__attribute__((noinline)) int spin(int rounds)
{
    volatile int sum = 0;
    for (int i = 0; i < rounds; i++)
        sum = sum ^ i;
    return sum;
}
}
int main() { for (volatile int sum;;) sum = spin(100000); }
END
    g++ -O2 -g -flto app.cc -o app
    "$(stepper)" -n 20 -i 0 -o perf.data -- ./app
    perf2ranges perf.data | symbolize -b app | emit -f gcc -o profile
    loop=$(ingest profile | awk '$1 == "line" && $3 ~ /^_Z.*spinEi$/ && int($5) == 4 { print $6 }')
    ((loop > 30))
    g++ -O2 -g -flto -c -fauto-profile=profile -fdump-ipa-afdo-details=dump app.cc
    grep -qE "count:? ${loop}[] ]" dump
}

@test "a lambda's lines count from its opening bracket, as g++ counts them" {
    require g++
    cat >app.cc <<'END'
int main(int count, char **words)
{
    auto spin = [count,
                 words](auto rounds) __attribute__((noinline)) {
        volatile int sum = !words;
        for (int i = 0; i < rounds; i++)
            sum = sum + i * count;
        return sum;
    };
    for (;;)
        spin(100 + count);
}
END
    g++ -O2 -g app.cc -o app
    "$(stepper)" -n 40 -i 0 -o perf.data -- ./app
    profpipe -f gcc -b app -o profile perf.data
    loop=$(ingest profile | awk '$1 == "line" && $3 != "main" && int($5) == 4 { print $6 }')
    ((loop > 30))
    g++ -O2 -g -c -fauto-profile=profile -fdump-ipa-afdo-details=dump app.cc
    grep -qE "count:? ${loop}[] ]" dump
}

@test "g++ promotes a call to a file-local function, and keeps that function's counts" {
    require g++
    cat >app.cc <<'END'
volatile int sink;
static void often(int x)
{
    for (int i = 0; i < 3; i++)
        sink = x;
}
static void never(int) { sink = 0; }
void (*volatile call)(int);
int main(int count, char **)
{
    call = count ? often : never;
    for (int i = 0;; i++)
        call(i);
}
END
    g++ -O2 -g app.cc -o app
    "$(stepper)" -n 40 -i 0 -o perf.data -- ./app
    profpipe -f gcc -b app -o profile perf.data
    g++ -O2 -g -c -fauto-profile=profile -fdump-ipa-afdo-details=dump -fdump-tree-optimized=final app.cc
    grep -qE 'if .*== often' final
    run -0 awk '/^void often / { inside = 1 } inside && /<bb 2>/ { print; exit }' dump
    assert_output --regexp '\[count: [1-9]'
}

@test "gcc applies the counts of a function that it inlines only later" {
    require gcc
    cat >app.c <<'END'
volatile unsigned sink;
static void late(unsigned x)
{
    for (unsigned i = 0; i < x % 8; i++)
        if (x % 5 == i)
            sink += x / (i + 1) * sink;
}
int main(void)
{
    for (unsigned i = 0;; i++)
        late(i);
}
END
    gcc -O2 -g app.c -o app
    run -1 grep late <(nm app)
    "$(stepper)" -n 40 -i 0 -o perf.data -- ./app
    profpipe -f gcc -b app -o profile perf.data
    gcc -O2 -g -fno-early-inlining -fno-inline -c -fauto-profile=profile -fdump-ipa-afdo=dump app.c
    for statement in '  late \(' ' % 5'; do
        run -0 awk '/<bb [0-9]+> \[/ { block = $0 } $0 ~ wanted { print block }' wanted="${statement/\\(/[(]}" dump
        assert_output --regexp '\[count: [1-9]'
    done
    emit -f gcc profile | cmp - profile
}

@test "the file is for the release that built the program, unless another is asked for" {
    require gcc
    version() { emit -f gcc "$@" | od -An -tu4 -j4 -N4 | xargs; }
    gcc -O2 -g "$PROGRAMS/assorted.c" -o app
    LLVM_VERSION=$LLVM_VERSION "$TESTS/tools/walk-samples" app 1 20 | perf2ranges | symbolize -b app | flatten >stream
    release=$(gcc -dumpversion)
    grep -qx "flag.gcc-${release%%.*}" stream
    for case in 8:1 11:1 15:2 16:3; do
        sed "s/gcc-${release%%.*}\$/gcc-${case%:*}/" stream >other
        assert_equal "$(version other)" "${case#*:}"
    done
    assert_equal "$(version stream other)" 3
    assert_equal "$(version --gcc-version 12 other)" 2
    run -0 through_gcc < <(printf 'flag gcc-14\nline - f 0 1 5\nline - f 0 1.2 3\n')
    assert_line ' 1.2: 3'
}

@test "version 3 orders the functions' first runs by their calls" {
    printf '%s\n' 'a:1:1' ' 1: 1 main:1' 'b:1:1' ' 1: 1 d:1' 'c:1:1' ' 1: 1' 'd:1:1' ' 1: 1' 'e:1:1' ' 1: 1' \
        'main:1:1' ' 1: in:1' '  1: 1 b:1' ' 2: 1 a:1' ' 3: 1 d:1 e:1' | sed 's/^\([a-z]*:1\):1$/\1:777/' |
        emit -f gcc --gcc-version 16 -o profile
    # Each function starts with its head count and its time.
    run -0 python3 -c 'print(*(part[0] for part in open("profile", "rb").read().split((777).to_bytes(8, "little"))[-6:]))'
    assert_output '4 2 6 3 5 1'
}

@test "every version of the file is read back" {
    profile=$'main:30:2\n 1: 10 g:7 f:3\n 65535: 5\n 2: f:15\n  0: 9\n  1: g:6\n   3: 6'
    for release in 11 12 13 16; do
        run -0 --separate-stderr through_gcc --gcc-version "$release" <<<"$profile"
        assert_output "$profile"
        assert_diagnostic
    done
    assert_equal "$(ingest <<<"$profile" | emit -f gcc | od -An -tu4 -j4 -N4 | xargs)" 2
}

@test "create_gcov's version reads as in llvm-profdata, and so does its padded version 2" {
    require "$PROFDATA"
    printf 'main:30:2\n 1: 10 g:7 f:3\n 2: f:20\n  0: 20\n' | ingest | emit -f gcc --gcc-version 11 -o old
    { printf 'adcg*704' && tail -c +9 old; } >google
    "$PROFDATA" merge --sample --text google -o expected
    ingest google | emit -f text | diff expected -
    { printf 'adcg\2\0\0\0' && tail -c +9 old; } | ingest | emit -f text | diff expected -
}

@test "discriminators are fitted to the release" {
    profile=$'f:0:0\n 1: 5\n 1.1: 9 g:4\n 1.2: 7 g:3\n 1.32769: 2\n 1.65538: 1'
    run -0 through_gcc <<<"$profile"
    assert_output $'f:9:0\n 1: 9 g:7'
    run -0 --separate-stderr through_gcc --gcc-version 14 <<<"$profile"
    assert_output $'f:23:0\n 1: 5\n 1.1: 9 g:4\n 1.2: 7 g:3\n 1.32769: 2'
    assert_diagnostic "left out 1 locations"
    run -0 through_gcc --gcc-version 16 <<<"$profile"
    assert_output $'f:24:0\n 1: 5\n 1.1: 11 g:4\n 1.2: 8 g:3'
}

@test "clones and parts join their function" {
    cat >in.txt <<'END'
f:0:10
 1: 10 f.part.0:4
 0: f.part.0:1
  2: 1
f.part.0:0:4
 2: 4
f.cold:0:1
 3: 1
f.constprop.0.isra.0:0:5
 1: 5
f.lto_priv.1:0:2
 1: 2
g._omp_fn.0:0:1
 1: 1
END
    run -0 through_gcc <in.txt
    assert_output $'f:23:17\n 1: 17 f:4\n 2: 5\n 3: 1\ng:1:1\n 1: 1'
    run -0 through_gcc --gcc-version 16 <in.txt
    assert_output $'f:23:17\n 1: 17 f:4\n 2: 5\n 3: 1\ng._omp_fn.0:1:1\n 1: 1'
}

@test "contexts that were inlined become inlinees, and the others are summed" {
    run -0 --separate-stderr through_gcc <<'END'
[main:1 @ f]:5:1
 1: 5
[main:2 @ f]:7:2
 1: 7
[main:1 @ f:3 @ g]:4:0
 0: 4
 !Attributes: 1
END
    assert_output $'f:16:3\n 1: 12\n 3: g:4\n  0: 4'
    assert_diagnostic "no calling contexts"
}

@test "counts that would overflow in GCC are scaled together" {
    run -0 --separate-stderr through_gcc <<<$'f:0:0\n 1: 18446744073709551615\n 2: 64\n 3: 1'
    assert_line ' 2: 2'
    assert_line ' 3: 1'
    assert_diagnostic "divided all counts by 2^5"
}

@test "probes, hashed names, cut files and .gcda files are refused" {
    run --separate-stderr emit -f gcc <<<'line - f 7 1 5'
    assert_refused "GCC needs lines"
    run --separate-stderr emit -f gcc <<<'line - md5:0123456789abcdef 0 1 5'
    assert_refused "ingest -b BINARY"
    run --separate-stderr ingest < <(emit -f gcc <<<'line - f 0 1 5' | head -c 75)
    assert_refused "stdin: offset"
    run --separate-stderr ingest < <(printf 'adcg*22B\0\0\0\0\0\0\0\0')
    assert_refused ".gcda file"
}
