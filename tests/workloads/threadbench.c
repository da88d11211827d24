/* A search engine in miniature: four threads take documents from a queue, and index them in a
 * shared table. The result, and the work done, do not depend on the order. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4, SHARDS = 64, BUCKETS = 128, WORDS = 4000, MAX_WORD = 12, VOCABULARY = 5000 };

struct word {
    char text[MAX_WORD + 1];
};

struct entry {
    struct entry *next;
    struct word word;
    long count;
};

static struct shard {
    pthread_mutex_t lock;
    struct entry *buckets[BUCKETS];
} shards[SHARDS];

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static long documents_left, total;

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static void write_document(char *text, uint64_t seed)
{
    for (int i = 0; i < WORDS; i++) {
        uint64_t word = next_random(&seed) % (1 + next_random(&seed) % VOCABULARY);

        for (uint32_t left = 2 + next_random(&word) % (MAX_WORD - 1); left; left--)
            *text++ = (char)((i % 9 ? 'a' : 'A') + next_random(&word) % 26);
        *text++ = i % 9 == 8 ? '.' : ' ';
    }
    *text = '\0';
}

static void split(const char *text, struct word *words)
{
    for (int length = 0; *text; text++) {
        if (*text >= 'A' && *text <= 'Z') {
            words->text[length++] = (char)(*text - 'A' + 'a');
        } else if (*text >= 'a' && *text <= 'z') {
            words->text[length++] = *text;
        } else {
            words++->text[length] = '\0';
            length = 0;
        }
    }
}

static int compare(const struct word *a, const struct word *b)
{
    int i = 0;

    while (a->text[i] && a->text[i] == b->text[i])
        i++;
    return a->text[i] - b->text[i];
}

static void sort(struct word *words, struct word *spare, int count)
{
    int half = count / 2;

    if (count < 2)
        return;
    sort(words, spare, half);
    sort(words + half, spare, count - half);
    memcpy(spare, words, half * sizeof *words);
    for (int left = 0, right = half, to = 0; left < half; to++)
        if (right == count || compare(&spare[left], &words[right]) <= 0)
            words[to] = spare[left++];
        else
            words[to] = words[right++];
}

static int edit_distance(const char *a, const char *b)
{
    int row[MAX_WORD + 1], length = (int)strlen(b);

    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        int diagonal = row[0]++;

        for (int j = 1; j <= length; j++) {
            int changed = diagonal + (*a != b[j - 1]);
            int moved = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);

            diagonal = row[j];
            row[j] = changed < moved ? changed : moved;
        }
    }
    return row[length];
}

static void add_to_index(const struct word *word)
{
    uint32_t hash = 2166136261U;

    for (const char *c = word->text; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 16777619U;
    struct shard *shard = &shards[hash % SHARDS];
    struct entry **entry = &shard->buckets[hash / SHARDS % BUCKETS];

    pthread_mutex_lock(&shard->lock);
    while (*entry && compare(&(*entry)->word, word) != 0)
        entry = &(*entry)->next;
    if (!*entry) {
        *entry = calloc(1, sizeof **entry);
        (*entry)->word = *word;
    }
    (*entry)->count++;
    pthread_mutex_unlock(&shard->lock);
}

/* Returns the number of words that look like misspellings of their neighbours. */
static long index_document(long number)
{
    char text[WORDS * (MAX_WORD + 1) + 1];
    struct word words[WORDS], spare[WORDS / 2];
    long similar = 0;

    write_document(text, (uint64_t)number);
    split(text, words);
    sort(words, spare, WORDS);
    for (int i = 0; i < WORDS; i++) {
        add_to_index(&words[i]);
        if (i && compare(&words[i - 1], &words[i]) != 0)
            similar += edit_distance(words[i - 1].text, words[i].text) <= 2;
    }
    return similar;
}

static void *work(void *unused)
{
    for (long result = 0;;) {
        pthread_mutex_lock(&queue_lock);
        total += result;
        long number = documents_left--;
        pthread_mutex_unlock(&queue_lock);
        if (number <= 0)
            return unused;
        result = index_document(number);
    }
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];

    documents_left = argc > 1 ? strtol(argv[1], NULL, 10) : 500;
    for (int i = 0; i < SHARDS; i++)
        pthread_mutex_init(&shards[i].lock, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", total);
}
