/* Kernel-like code, built as a module and, with -DKERNEL, as a kernel. As in Linux, it calls
 * __fentry__ and returns through a thunk, which would both be rewritten on loading. */
#define NOINLINE __attribute__((noinline))

volatile unsigned sink;

__attribute__((section(".modinfo"), used)) static const char license[] = "license=GPL";
__attribute__((section(".init.data"), used)) static unsigned setting = 1;

__attribute__((section(".init.text"))) void start(void)
{
    sink = 0;
}

NOINLINE void inner(unsigned value)
{
    sink = value * 3;
}

__attribute__((section(".text.later"))) NOINLINE void outer(unsigned value)
{
    inner(value);
    sink++;
}

#ifdef KERNEL
__asm__(".text\n.globl __fentry__, __x86_return_thunk\n"
        "__fentry__: ret\n__x86_return_thunk: ret\n");
#endif
