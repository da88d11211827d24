# What all programs have in common, and their manual pages.

load helpers

programs() {
    sed -n 's/^bin_PROGRAMS += //p' "$SOURCE"/filters/*/local.mk
}

@test "every program answers --help and --version, and checks that write" {
    for program in $(programs); do
        run -0 --separate-stderr "$program" --help
        assert_line --index 0 --regexp "^usage: $program "
        run -0 --separate-stderr "$program" --version
        assert_output --regexp "^$program \(profpipe\) [0-9.]+$"
        run --separate-stderr piped "$program --help >/dev/full"
        assert_refused "$program: standard output: cannot write"
    done
}

@test "wrong usage gives status 2" {
    for program in $(programs); do
        run -2 --separate-stderr "$program" --no-such-option
        assert_diagnostic "$program: unknown or ambiguous option --no-such-option"
        assert_output ""
    done
}

@test "--help and the manual page list the same options" {
    require mandoc
    for program in $(programs); do
        "$program" --help | sed -n 's/^  \(-., \|    \)\(--[a-z0-9-]*\).*/\1\2/p' | tr -s ', ' '\n' |
            grep -vxE -- '|-h|--help|--version' | sort -u >"$program.help"
        grep '^\.It Fl' "$SOURCE/man/$program.1" | grep -oE 'Fl [-A-Za-z0-9]+' | sed 's/Fl /-/' |
            grep -vxE -- '-h|--help|--version' | sort -u >"$program.page"
        diff -u "$program.help" "$program.page"
    done
}

@test "the manual refers only to options that exist" {
    for program in $(programs); do
        sed -n '/^\.Sh SYNOPSIS/,/^\.Sh DESCRIPTION/p' "$SOURCE/man/$program.1" |
            grep -oE 'Fl -[a-z0-9-]+' | sed 's/Fl /-/' >listed || true
        "$program" --help >help
        while read -r option; do
            grep -qwe "$option" help || fail "$program has no $option"
        done <listed
    done
}

@test "the Spark job's --help and manual page list the same options" {
    profpipe-spark --help | sed '1,/^options/d' | grep -oE -- '--[a-z0-9-]+' |
        grep -vxE -- '--help|--version' | sort -u >left
    grep '^\.It Fl' "$SOURCE/man/profpipe-spark.1" | grep -oE 'Fl -[-a-z0-9]+' |
        sed 's/Fl /-/' | sort -u | same_as left
}

@test "no test compares the outputs of commands whose failure would go unseen" {
    run -1 grep -nE '\b(diff|cmp) .*<[(]' "$TESTS"/*.bats
    run ! same_as /dev/null </dev/null
    run ! assert_same "" ""
}

@test "bash completes options and their choices" {
    cp "$SOURCE/filters/profpipe/completion.bash" explain
    complete_word() {
        bash -c 'source ./explain; complete -p explain >/dev/null &&
            _profpipe_complete explain "$2" "$1"; echo "${COMPREPLY[*]}"' bash "$@"
    }
    assert_equal "$(complete_word explain --f)" "--format --fragment"
    assert_equal "$(complete_word -f '')" "top source folded html"
    assert_equal "$(complete_word -b '')" ""
}
