/* Each way in which compilers reach a jump table. It is compiled, never run. */
void use(int value);

#define CASE(n)                                                                                    \
    case n:                                                                                        \
        use(n);                                                                                    \
        use(value *(n));                                                                           \
        __asm__ volatile("/* " #n " */");                                                          \
        break
#define CASES(n)                                                                                   \
    CASE(n##1);                                                                                    \
    CASE(n##2);                                                                                    \
    CASE(n##3);                                                                                    \
    CASE(n##4);                                                                                    \
    CASE(n##5);                                                                                    \
    CASE(n##6);                                                                                    \
    CASE(n##7)

/* NOLINTBEGIN(bugprone-switch-missing-default-case): these are the shapes under test. */
void plain(int value)
{
    switch (value) {
        CASES(1);
        CASES(2);
    }
}

/* Its cases lie too far apart for a table of bytes. */
void wide(int value)
{
    switch (value) {
        CASES(1);
        CASES(2);
        CASES(3);
        CASES(4);
        CASES(5);
        CASES(6);
        CASES(7);
        CASES(8);
        CASES(9);
        CASES(10);
        CASES(11);
        CASES(12);
    }
    use(0);
}

/* Both tables' addresses are loaded before the loop. */
void nested(const int *values, int count)
{
    for (int i = 0; i < count; i++) {
        int value = values[i];

        switch (value) {
            CASES(1);
            CASES(2);
        case 20:
            switch (values[i + 1]) {
                CASES(4);
                CASES(5);
            }
        }
    }
}

/* No range check. */
void masked(unsigned value)
{
    switch (value & 15) {
        CASES();
        CASE(0);
        CASE(8);
        CASE(9);
        CASE(10);
        CASE(11);
        CASE(12);
        CASE(13);
        CASE(14);
        CASE(15);
    }
    use(0);
}

void threaded(const unsigned char *code)
{
    static const void *const labels[] = {&&one, &&two, &&stop};

    goto *labels[*code++];
one:
    use(1);
    goto *labels[*code++];
two:
    use(2);
    use(3);
    goto *labels[*code++];
stop:
    use(4);
}
/* NOLINTEND(bugprone-switch-missing-default-case) */
