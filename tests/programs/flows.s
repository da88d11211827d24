# Small functions for typed samples. Each stretch of work has a label, and eight instructions.
        .macro  work name
\name:  .rept   8
        inc     %eax
        .endr
        .endm

        .macro  function name
        .type   \name, @function
\name:  push    %rbp
        mov     %rsp, %rbp
        .endm

        .macro  finish name
        pop     %rbp
        ret
        .size   \name, . - \name
        .endm

        function choose
        work    top
        je      right
        work    left
        jmp     join
        work    right
        work    join
        finish  choose

        function skip
        work    skip_top
        je      skip_join
skipped:
        inc     %ebx
        work    skip_join
        finish  skip

        function search
        work    search_top
        je      search_join
        work    search_work
        mov     (%rdi), %eax
after_load:
        inc     %eax
        work    search_join
        finish  search

        function first
        work    first_work
first_call:
        call    choose
first_return:
        finish  first

        function second
        work    second_work
second_call:
        call    choose
second_return:
        finish  second

        function dispatch
        work    dispatch_work
dispatch_call:
        call    *%rdi
dispatch_return:
        finish  dispatch

        function forward
        work    forward_work
        pop     %rbp
forward_jump:
        jmp     first
        .size   forward, . - forward

        function spin
        work    spin_work
        jmp     spin_work
        .size   spin, . - spin

        .section .note.GNU-stack, "", @progbits
