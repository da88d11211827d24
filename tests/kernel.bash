# Builds and samples of programs/module.c, which stands in for a kernel and its modules.
# shellcheck disable=SC2034 # For the test files.

KERNEL_FLAGS=(-O2 -g -fno-pic -mcmodel=kernel -pg -mfentry -mfunction-return=thunk-extern
    -fcf-protection=none -nostdlib)

# branch_text FILE BASE: one sample, in which outer is entered, calls inner, and inner returns.
# BASE is what to add to the addresses that objdump shows for .text, and then for .text.later.
branch_text() {
    local inner outer call back return
    objdump -dr --no-show-raw-insn "$1" >listing
    address() {
        sed -n "/<$1>:/,/^\$/p" listing | awk -v pattern="$2" -v wanted="$3" \
            '$2 ~ pattern && ++seen == wanted { sub(":", "", $1); print "0x" $1 }'
    }
    inner=$(($(address inner ^call 1) + $2)) return=$(($(address inner ^jmp 1) + $2))
    outer=$(($(address outer ^call 1) + $3)) call=$(($(address outer ^call 2) + $3))
    back=$((call + 5))
    printf ' %x %#x/%#x/P/-/-/0 %#x/%#x/P/-/-/0 0x1000/%#x/P/-/-/0\n' \
        "$back" "$return" "$back" "$call" "$inner" "$outer"
}
