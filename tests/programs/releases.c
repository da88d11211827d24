/* Two releases of one program. A line that ends in a minus comment is only in the old one, and one
 * that ends in a plus comment only in the new one. match.bats depends on the offsets of lines. */
/* clang-format off */
#define CALLED __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

volatile unsigned sink, flag;

CALLED void first(void) { sink += 1; }
CALLED void second(void) { sink += 2; }
CALLED void third(void) { sink += 3; }
CALLED void removed(void) { sink += 4; } //-
CALLED void added(void) { sink += 5; } //+
void (*volatile hook)(void) = third;

INLINED void mix(unsigned n)
{
    // A remark. //+
    sink ^= n;
    if (n & 1)
        second();
    sink += n;
}

CALLED void shifted(unsigned n)
{
    sink = n;
    // A remark //+
    // of two lines. //+
    first();
    if (n % 4 == 0)
        sink *= 3;
    removed(); //-
    mix(n);
    added(); //+
    if (flag) //+
        sink = 0; //+
    hook();

    sink -= n;
}

CALLED void old_name(unsigned n) //-
CALLED void fresh_title(unsigned n) //+
{
    first();

    if (n > 5)
        second();
    third();
    sink += n;
}

CALLED void retired(unsigned n) //-
{ //-
    sink = 7; //-
    mix(n); //-
} //-

CALLED void rewritten(unsigned n)
{
    first(); //-
    mix(n); //-
    second(); //-
    third(); //-
    first(); //-
    second(); //-
    while (n--) //+
        sink += n; //+
}

CALLED void without_calls(unsigned n)
{
    if (flag) //+
        sink = 1; //+
    sink += n * n;
    if (n % 8 == 0)
        sink >>= 1;
    while (n /= 16)
        sink ^= n;
    if (flag > 7) //+
        sink = 2; //+
}

CALLED void untouched(unsigned n)
{
    first();
    if (n % 3)
        third();
    sink++;
}

int main(void)
{
    for (unsigned n = 0; n < 1000; n++) {
        shifted(n);
        old_name(n); //-
        fresh_title(n); //+
        rewritten(n);
        without_calls(n);
        untouched(n);
        retired(n); //-
    }
}
