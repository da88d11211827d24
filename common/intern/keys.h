/* What records are keyed by: names, labels and contexts. Each exists once in its `struct keys`,
 * which owns it, so equal keys are equal pointers. A zeroed `struct keys` is empty. Ids count from
 * 0 in order of first use: they index side tables and never decide the order of output. */
#ifndef COMMON_INTERN_KEYS_H
#define COMMON_INTERN_KEYS_H

#include "common/base/array.h"
#include "common/base/index.h"
#include "common/base/text.h"

/* A function or vtable. A name and its MD5 form are one object, which gains its text as soon as
 * anything supplies it. */
struct name {
    uint64_t guid;    /* The first 8 bytes of the text's MD5, as in LLVM. */
    const char *text; /* NULL while only the hash is known. Followed by a NUL. */
    uint32_t size, id;
    bool is_plain; /* Needs no escape in a stream. */
};

/* Any other string: a binary's key, a path, a reason. */
struct label {
    uint64_t guid;
    const char *text; /* Followed by a NUL. */
    uint32_t size, id;
    bool is_plain; /* As for a name. */
};

/* A line's distance from the start of its function, or a probe's number. */
struct location {
    uint32_t offset, discriminator;
};

/* Line offsets wrap around at this, so those in the upper half lie before their function. */
enum { OFFSET_RANGE = 0x10000 };

enum frame_kind {
    FRAME_CALL = 1, /* `name` calls the next frame at `location`. Its checksum is 0. */
    FRAME_INLINE =
        2, /* The next frame is an inlinee in the function profile of `name`, at `location`. */
    FRAME_ADDRESS = 4, /* The call instruction at `address` in `binary`. */
};

struct frame {
    enum frame_kind kind;
    struct location location;
    union {
        const struct name *name;
        const struct label *binary;
    };
    union {
        uint64_t checksum;
        uint64_t address;
    };
};

/* The frames around a function, which is not itself among them. NULL is the empty context. */
struct context {
    const struct context *parent; /* The outer frames. */
    struct frame frame;           /* The innermost one. */
    uint64_t hash;                /* Of the content: the same in every run, MD5 names or not. */
    uint32_t id;
    uint16_t depth;
    uint8_t kinds; /* Of all its frames, as bits. */
};

enum { CONTEXT_MAX_DEPTH = 16384 };

struct keys {
    struct arena arena;
    ARRAY(struct name *) names;
    ARRAY(struct label *) labels;
    ARRAY(struct context *) contexts;
    struct index names_by_text, names_by_guid, labels_by_text, contexts_by_hash;
};

void keys_deinit(struct keys *keys);

uint64_t guid_of(struct text text);

static inline bool looks_like_hash(struct text text)
{
    return text.size >= 4 && text.data[3] == ':' && strncasecmp(text.data, "md5", 3) == 0;
}

/* Whether a stream would take the text for an empty field, an id or a hash. It is not tame. */
bool looks_like_syntax(struct text text);

/* The text is copied, and must not be empty. */
NEVER_NULL const struct name *name_of(struct keys *keys, struct text text);
NEVER_NULL const struct name *name_of_guid(struct keys *keys, uint64_t guid);
/* Gives the text to its hash, whenever that is used. */
void name_learn(struct keys *keys, struct text text);
/* Quicker than name_of, for a file that gives both. NULL if the guid is not the text's. */
const struct name *name_of_both(struct keys *keys, struct text text, uint64_t guid);
/* NULL if nothing has used this name. */
const struct name *name_find(const struct keys *keys, uint64_t guid);
/* Plain names in byte order, then hashed ones by number. */
int name_compare(const struct name *a, const struct name *b);
/* The same, for qsort on an array of pointers to names. */
int name_pointer_compare(const void *a, const void *b);
/* For messages and reports: the text, or md5:HEX. Owned by `keys`. */
NEVER_NULL const char *name_shown(struct keys *keys, const struct name *name);

/* Starts to load a name that will soon be used. Its text mostly lies right after it. */
static inline void name_prefetch(const struct name *name)
{
    enum { CACHE_LINE = 64 };

    prefetch(name);
    prefetch((const char *)name + CACHE_LINE);
}

/* Starts to load what name_of will need for these texts. */
void names_prefetch(const struct keys *keys, const struct text *texts, size_t count);

/* Empty for a hashed name. */
static inline struct text name_text(const struct name *name)
{
    return (struct text){name->text ? name->text : "", name->size};
}

NEVER_NULL const struct label *label_of(struct keys *keys, struct text text);

static inline struct text label_text(const struct label *label)
{
    return (struct text){label->text, label->size};
}

/* A binary's key is its build-id in lower-case hex, else its path. This one is for code that lay
 * in no known mapping. */
#define UNKNOWN_BINARY "[unknown]"
/* And this one for a recording without any mappings, whose addresses are those at run time. */
#define ABSOLUTE_BINARY "[absolute]"
/* And this one for file offsets in a binary that the recording does not name. */
#define UNNAMED_BINARY "[unnamed]"

bool is_build_id(struct text key);

static inline int location_compare(struct location a, struct location b)
{
    return a.offset != b.offset ? COMPARE(a.offset, b.offset)
                                : COMPARE(a.discriminator, b.discriminator);
}

/* The location as one number, in the same order. */
static inline uint64_t location_word(struct location location)
{
    return (uint64_t)location.offset << 32 | location.discriminator;
}

static inline bool location_equal(struct location a, struct location b)
{
    return location_word(a) == location_word(b);
}

/* Reads OFFSET or OFFSET.DISCRIMINATOR. */
bool location_parse(struct text text, struct location *location);

bool frame_equal(const struct frame *a, const struct frame *b);

/* `parent` with one more frame inside it. Fails past CONTEXT_MAX_DEPTH. */
NEVER_NULL const struct context *context_extend(struct keys *keys, const struct context *parent,
                                                struct frame frame);

/* The callers and then the function itself, as LLVM's files list them. The function does not count
 * towards the limit, so the result must not go into a stream. */
NEVER_NULL const struct context *context_with_function(struct keys *keys,
                                                       const struct context *callers,
                                                       const struct name *function);

static inline size_t context_depth(const struct context *context)
{
    return context ? context->depth : 0;
}

/* Frame by frame from the outermost; a context comes before those that extend it. */
int context_compare(const struct context *a, const struct context *b);

/* By context id: numbers from 1 that go as context_compare does. The caller frees them. */
NEVER_NULL uint32_t *context_ranks(const struct keys *keys);

typedef ARRAY(const struct context *) context_path;

/* Replaces the items of `path` with the context's ancestors, outermost first, and then itself. */
void context_get_path(const struct context *context, context_path *path);

#endif
