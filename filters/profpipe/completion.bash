# Bash completion for a profpipe program, installed under that program's name. It asks the program
# for its options and their choices, and otherwise leaves the word to bash's own file names.

_profpipe_complete() {
    local program=$1 word=$2 previous=$3 words=""
    if [[ $word == -* ]]; then
        words=$("$program" --help 2>/dev/null | grep -oE '^ +(-.(, | [^ ]+, ))?--[a-z0-9-]+' | grep -oE -- '--.*')
    elif [[ $previous == -* && $previous != -- ]]; then
        # An option with choices lists them when it is given a wrong one.
        words=$("$program" "$previous" '?' --help 2>&1 | sed -n 's/.* takes one of \(.*\), not .*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words//,/}" -- "$word")
}

complete -o bashdefault -o default -F _profpipe_complete "${BASH_SOURCE[0]##*/}"
