# explain's page, in a browser. tools/browser.py gives the scripts their `page`.

load helpers

setup() {
    common_setup
    require chromium
    tabs >profile <<'END'
line - main 0 1 100
target - main 0 2 work 7
target - main 0 3 puts 2
line main:1 _ZN4json5parseEPKc 0 1 450
line main:1 @ _ZN4json5parseEPKc:2:inline next 0 0 250
line main:2 @ work:1 next 0 0 150
line main:2 @ work:1 @ next:1 next 0 0 50
END
}

# browse ARGUMENT... <SCRIPT: runs the script on the page that explain makes of the arguments.
browse() {
    explain -f html -o page.html "$@" </dev/null &&
        python3 "$TESTS/tools/browser.py" page.html
}

# record_app COMPILER ARGUMENT...: builds `app`, and converts all of a run to `stream`.
record_app() {
    require "$1"
    "$@" -no-pie -Wl,--build-id -o app
    "$(stepper)" -i 0 -o app.data -- ./app >/dev/null
    perf2ranges app.data | symbolize -b app >stream
}

@test "names, paths and source stay text" {
    name='</script><script>console.log("ran")</script><!--<b id='\''x'\''>&amp;é'
    printf 'int a;\n%s\n' '</script><img src=x onerror=console.log(1)>' >'<i>.c'
    printf 'line\tmain:3\t%s\t0\t1\t3000\nsource\t%s\t1\t<i>.c\n' "$name" "$name" >>profile
    run -0 browse profile <<'END'
page.search("<b id")
page.press("Enter")
page.reload()
print(page.text("#function-heading"), page.text("#source p"), *page.rows("#source"), sep="\n")
END
    assert_output - <<END
$name
<i>.c
1 int a;
3000 2 </script><img src=x onerror=console.log(1)>
END
}

@test "a standard algorithm shows its own lines, and a template's instance its own counts" {
    record_app "$CLANGXX" "${LINE_FLAGS[@]}" "$PROGRAMS/sorting.cc"
    run -0 browse -C 0 stream <<'END'
for name in "std::__unguarded_partition<", "median<short>", "median<long>":
    page.search(name)
    page.click("#functions tbody button")
    print(page.text("#function-heading"), page.text("#source p"), *page.rows("#source"), sep="\n")
END
    assert_line --index 1 --regexp '/stl_algo\.h$'
    assert_line --regexp '^[1-9][0-9]* [0-9]+ while \(__comp\(__first, __pivot\)\)$'
    # The stepper drops the last few branches of a sample, but never adds any.
    short=$(sed -n '/^median<short>/,/^median<long>/s/ 11 number = .*//p' <<<"$output")
    long=$(sed -n '/^median<long>/,$s/ 11 number = .*//p' <<<"$output")
    ((short > 0 && short <= 24 && long > 48 && long <= 72))
    run -0 explain -f source stream
    assert_line --regexp "^ +$((short + long)) +11 \|"
    refute_output --partial 'shorter than'
}

@test "lines that a function has in another file are shown in that file" {
    printf '%s\n' 'volatile int sum;' 'int main(void) {' 'for (int i = 0; i < 99; i++) {' \
        '#include "step.h"' '}' '}' >loop.c
    { yes '' | head -n 49 || true; } >step.h
    echo 'sum += i;' >>step.h
    record_app "$CLANG" -g -O0 loop.c
    run -0 browse -C 0 stream <<<'print(page.text("#source"))'
    assert_output --regexp '/loop\.c.*3for \(int.*/step\.h.*[1-9][0-9]50sum \+= i;'
    refute_output --partial 'shorter than'
    mv app gone
    run -0 explain -f source stream
    assert_line --partial 'loop.c (counts lie past its end: it has changed, or they are of another'
}

@test "source is read through #line marks, or the true reason for none is given" {
    printf '%s\n' '#line 1 "first.c"' 'volatile int sum;' '#line 20 "second.c"' \
        '__attribute__((noinline)) void step(int i) { sum += i; }' '#line 7 "first.c"' \
        'int main(void) { for (int i = 0; i < 99; i++) step(i); }' >joined.c
    record_app "$CLANG" "${PROBE_FLAGS[@]}" joined.c
    tabs <<<'line caller:1 absent 5 1 1' | cat stream - | emit -o app.prof
    explain -f html -o without-binary.html app.prof
    explain -f html -n 1 -b app -o limited.html app.prof
    run -0 browse -b app app.prof <<'END'
def source_of(name):
    page.search(name)
    page.click("#functions tbody button")
    return " ".join([page.text("#source p"), *page.rows("#source")])

print(*map(source_of, ["step", "absent", "caller"]), sep="\n")
page.open("without-binary.html")
print(source_of("step"))
page.open("limited.html")
print(source_of("step"), source_of("main"))
END
    assert_line --index 0 --regexp '/second\.c \(read from .*/joined\.c, by its #line marks\).* [0-9]+ 20 __attribute__'
    assert_line --index 1 --partial "No source: the binary has no lines for the function's counts"
    assert_line --index 2 'No source: the function has no counts of its own.'
    assert_line --index 3 --partial 'make the page with explain -b BINARY'
    assert_line --index 4 --partial 'to which -n limited this page'
}

@test "deep stacks are whole, and rows out of sight are marked" {
    slow
    tabs <<<"line $(printf 'f%d:1 @ ' {1..299})f300:1 leaf 0 1 9" >deep
    run -0 browse deep <<'END'
print(page.labels()[-1], page.text("#rows-below"))
page.scroll("#scroller", to=10**6)
page.click(page.frame("leaf"))
print(*page.labels()[-2:], page.text("#rows-above"), page.in_sight("#rows-below"))
page.scroll("#scroller", to=0)
print(*page.labels()[:3])
END
    assert_output - <<'END'
f19 282 more rows below
f300 leaf 282 more rows above False
all f1 f2
END
}

@test "a search ignores spaces around it, and goes from match to match" {
    slow
    tabs <<<'line main:3 @ rare:1 next 0 0 1' >>profile
    run -0 browse profile <<'END'
for text in "NEXT", " next ", "nothing", "next":
    page.search(text)
    print(page.text("#matched"), page.rows("#functions"))
for shift in False, False, True, True, True:
    page.press("Enter", shift=shift)
    print(page.text("#matched").split(",")[0], page.text("#detail"), page.labels()[-2:])
END
    assert_output - <<'END'
4 frames, holding 45.05% ['45.05% 45.05% next']
4 frames, holding 45.05% ['45.05% 45.05% next']
No frame matches []
4 frames, holding 45.05% ['45.05% 45.05% next']
1 of 4 frames 24.98%: next ['next', 'next']
2 of 4 frames 19.98%: next ['next', 'next']
1 of 4 frames 24.98%: next ['next', 'next']
4 of 4 frames 0.10%: next ['rare', 'next']
3 of 4 frames 5.00%: next ['next', 'next']
END
}

@test "a double click zooms once, and the address holds the view" {
    slow
    run -0 browse profile <<'END'
def look():
    print(*page.labels(), "|", page.text("#function-heading"), page.rows("#functions"))

page.click(page.frame("work"), times=2)
page.search("wor")
look()
link = page.evaluate("location.hash")
page.reload()
look()
page.back()
page.back()
print(*page.labels())
page.open("page.html", link)
look()
page.open("page.html", "#zoomed=0&selected=%&sort=x&tab=y")
print(*page.labels())
END
    assert_output - <<'END'
all main work next next | work ['0.00% 20.00% work']
all main work next next | work ['0.00% 20.00% work']
all main json::parse work next next next
all main work next next | work ['0.00% 20.00% work']
all main json::parse work next next next
END
}

@test "callers and callees count recursion once, and come from call targets too" {
    run -0 browse profile <<'END'
page.click(page.frame("next"))
page.click("#neighbours-tab")
print(page.rows("#callers"), page.rows("#callees"))
page.click("#callers tbody tr:nth-child(2) button", times=2)
print(page.text("#function-heading"), page.rows("#callers"))
page.click("#callers tbody button")
print(page.rows("#callees"))
END
    assert_output - <<'END'
['25.00% json::parse', '20.00% work', '5.00% next'] ['5.00% next']
work ['20.00% 7 main']
['70.00% json::parse', '20.00% 7 work', '2 puts']
END
}

@test "the list has totals, sorts, and goes on to its end" {
    slow
    for n in {1..500}; do echo "line - z$n 0 1 0"; done | tabs >>profile
    run -0 browse profile <<'END'
for column in "total", "function", "function":
    page.click(f"#sort-{column}")
    print(page.rows("#functions")[:3])
for _ in range(3):
    page.scroll("#functions", to=10**6)
print(page.text("#functions-heading"), len(page.rows("#functions")), page.rows("#functions")[-1])
END
    assert_output - <<'END'
['10.00% 100.00% main', '45.00% 70.00% json::parse', '45.00% 45.00% next']
['45.00% 70.00% json::parse', '10.00% 100.00% main', '45.00% 45.00% next']
['0.00% 0.00% z99', '0.00% 0.00% z98', '0.00% 0.00% z97']
505 functions 505 45.00% 70.00% json::parse
END
}

@test "the graph works from the keyboard" {
    slow
    run -0 browse profile <<'END'
page.press("/", "Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowRight")
print(page.text("#detail"))
for key in "Enter", "Backspace", "Escape":
    page.press(key)
    print(page.text("#detail"), len(page.labels()), page.text("#function-heading"))
END
    assert_output - <<'END'
20.00%: work
20.00%: work 5 work
100.00%: main 7 main
100.00%: all 7 main
END
}

@test "in a small window at 200%, cut labels have an ellipsis and a tooltip, and source is in sight" {
    slow
    echo 'the line' >f.c
    for n in {10..19}; do
        echo "line - _ZN5space22a_function_numbered_${n}Ev 0 0 200"
        echo "source _ZN5space22a_function_numbered_${n}Ev 1 f.c"
    done | tabs >>profile
    run -0 browse profile <<'END'
page.resize(640, 400, scale=2)
label = page.labels()[2]
page.hover(page.frame(label))
print(label, page.text("#tooltip"))
page.click(page.frame(label))
print(page.in_sight("#source tbody tr"))
page.click("#functions tbody tr:nth-child(12) button")
print(page.text("#function-heading"), page.in_sight("#source tbody tr"))
END
    assert_line --index 0 --regexp '^a_[a-z]*… space::a_function_numbered_10 6\.67%$'
    assert_line --index 1 True
    assert_line --index 2 'space::a_function_numbered_19 True'
}

@test "two profiles of 100,000 contexts are compared, and shares name their profile" {
    awk 'BEGIN { for (i = 0; i < 100000; i++)
        print "line\tmain:1 @ a" i % 50 ":1 @ b" i % 2003 ":1\tc" i % 997 "\t0\t1\t1" }' >many
    tabs <<<'line - gone 0 1 900000' | cat - many >before
    run -0 browse before many <<'END'
print(*("red" if red > blue else "blue" for red, _, blue in map(page.colour, ["main", "gone"])))
print(page.rows("#functions")[0])
page.search("c")
print(page.text("#matched"), page.text("#functions-heading"))
print(page.evaluate("document.querySelectorAll('*').length") < 5000)
END
    assert_output - <<'END'
red blue
90.00% 0.00% -90.00% 90.00% 0.00% -90.00% gone
100,000 frames, holding 10.00% of base, 100.00% of test 997 of 3,052 functions
True
END
}
