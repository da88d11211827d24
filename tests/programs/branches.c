/* Input for the compilers. The tests' profiles count lines from each function's name. */
int other(int);

static int triple(int x)
{
    return other(x) * 3;
}

int hot(int n, int (*f)(int))
{
    int sum = 0;

    for (int i = 0; i < n; i++)
        if (i & 7)
            sum += f(i);
        else
            sum += triple(i);
    return sum;
}
