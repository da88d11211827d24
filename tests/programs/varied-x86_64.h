/* The part of varied.c that is particular to x86-64. */
#include <immintrin.h>

APART static void integers(void)
{
    uint64_t a = next(), b = next() | 1, flags = 0, count = 3;

    observe(a / (b >> 40) + a % 1000003 + (uint64_t)((unsigned __int128)a * b >> 64));
    __asm__("movb %h0, %1; addb %1, %h0; xchg %0, %2" : "+Q"(a), "=m"(bytes[5]), "+m"(state));
    /* The carry and overflow flags must outlive an access and a branch. */
    __asm__("add %0, %0; mov %2, %0; jmp 1f; 1: seto %b1; adc %0, %1"
            : "+r"(b), "+q"(flags)
            : "m"(state));
    __asm__("1: rol $7, %0; loop 1b; jrcxz 2f; not %0; 2:" : "+r"(a), "+c"(count));
    thread_local_word = a;
    __atomic_fetch_add(&thread_local_word, b, __ATOMIC_SEQ_CST);
    __atomic_compare_exchange_n(&state, &a, b, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    observe(a + flags + *(volatile uint64_t *)&thread_local_word);
    __asm__("lea -128(%%rsp), %%rsp; push %1; pushq $-5; push %%rsp; pop %%rsp; pop %0;"
            "add (%%rsp), %0; lea 136(%%rsp), %%rsp"
            : "=r"(a)
            : "m"(state));
    observe(a);
}

APART static void floating_point(void)
{
    volatile long double wide = (long double)next();
    volatile double narrow = (double)(next() >> 20);
    unsigned control = _mm_getcsr();

    observe((uint64_t)(wide / 7 + narrow * 1.5L));
    _mm_setcsr(control | _MM_ROUND_UP);
    observe((uint64_t)_mm_cvtsd_si64(_mm_set_sd(narrow / 3)));
    _mm_setcsr(control);
}

APART static void memory(void)
{
    volatile unsigned char *far = bytes;
    uint64_t word = next();

    for (int i = 0; i < 3; i++)
        far[i * FAR + 64] = (unsigned char)next();
    observe(far[64] + 3 * far[FAR + 64] + 5 * far[2 * FAR + 64]);
    __asm__("mov %1, %0" : "=m"(*(char (*)[8])(bytes + PAGE - 3)) : "r"(word));
    observe(far[PAGE - 1] + 3 * far[PAGE + 2]);
    memset(bytes + 512, 0, 16);
    __asm__("bts %1, 520(%2); btc %0, 520(%2); bt %1, 520(%2); adc $0, %0"
            : "=&r"(word)
            : "r"(-13L), "r"(bytes), "0"(next() % 64)
            : "memory");
    observe_bytes(bytes + 512, 16);
    observe(word);
}

APART static void strings(void)
{
    unsigned char *from = bytes + PAGE - 16, *to = from;
    uint64_t count = 5, word = next(), below = 0;

    __asm__("rep stosq" : "+D"(to), "+c"(count) : "a"(word) : "memory");
    to = from + 3, count = 9;
    __asm__("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    to = bytes + 256, count = 6;
    __asm__("rep movsl" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    count = 3;
    __asm__("std; rep movsw; cld; lodsw" : "+D"(to), "+S"(from), "+c"(count), "+a"(word)::"memory");
    observe_bytes(bytes + 256, 32);
    to = bytes + PAGE - 16, from = to + 3, count = 20;
    __asm__("repe cmpsb; setl %b3" : "+D"(to), "+S"(from), "+c"(count), "+q"(below) : : "memory");
    observe(word + 2 * count + below);
    count = 20;
    __asm__("repne scasb" : "+D"(to), "+c"(count) : "a"(to[4]) : "memory");
    observe(count);
}

APART __attribute__((target("avx2,fma,bmi2"))) static void avx2(void)
{
    __m256i random = _mm256_set_epi64x((long)next(), (long)next(), (long)next(), (long)next());
    __m256i indices = _mm256_srai_epi32(random, 27);
    __m256i results[] = {
        _mm256_mask_i32gather_epi32(indices, numbers + 32, indices, random, 4),
        _mm256_i32gather_epi64((long long *)numbers + 16, _mm256_castsi256_si128(indices), 4),
        _mm256_maskload_epi32(numbers, random),
        _mm256_cvtps_epi32(_mm256_fmadd_ps(_mm256_cvtepi32_ps(indices), _mm256_set1_ps(1.7F),
                                           _mm256_cvtepi32_ps(_mm256_set1_epi32(numbers[3])))),
    };

    observe_bytes(results, sizeof results);
    observe(_pext_u64(next(), state >> 7));
}

APART __attribute__((target("avx512f"))) static void avx512(void)
{
    __m512i values =
        _mm512_mullo_epi32(_mm512_loadu_si512(numbers), _mm512_set1_epi32((int)next()));
    __m512i indices = _mm512_srli_epi32(values, 26), gathered;
    __mmask16 mask = _mm512_cmplt_epi32_mask(values, _mm512_setzero_si512());

    _mm512_mask_i32scatter_epi32(numbers, mask, indices, values, 4);
    _mm512_mask_compressstoreu_epi32(numbers + 7, mask, indices);
    __asm__("vmovdqa64 %1, %%zmm19; vmovdqa64 %1, %%zmm30; kmovw %3, %%k3;"
            "vpgatherdd (%2, %%zmm19, 4), %%zmm30%{%%k3%}; vpaddd 8(%2)%{1to16%}, %%zmm30, %0"
            : "=v"(gathered)
            : "v"(indices), "r"(numbers), "r"(0x7bde)
            : "xmm19", "xmm30", "k3", "memory");
    observe_bytes(&gathered, sizeof gathered);
    observe_bytes(numbers, sizeof numbers);
}

APART static void extensions(void)
{
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        avx2();
    if (__builtin_cpu_supports("avx512f"))
        avx512();
    observe(4);
}
