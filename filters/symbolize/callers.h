/* Turns contexts of addresses into contexts of named frames. A frame that has no name cuts off
 * itself and all outer ones. */
#ifndef FILTERS_SYMBOLIZE_CALLERS_H
#define FILTERS_SYMBOLIZE_CALLERS_H

#include "filters/symbolize/scopes.h"
#include "filters/symbolize/tail_calls.h"

struct context_namer {
    const struct address_counts *input;
    struct scope_cache *scope_cache;
    size_t max_cycle; /* A longer cycle of frames is not taken for recursion. */
    struct tail_calls tail_calls;
    struct named_context *named; /* By the id of a context of addresses. */
    context_path pending;
};

void callers_init(struct context_namer *callers, const struct address_counts *input,
                  struct scope_cache *scope_cache, size_t max_cycle);
void callers_deinit(struct context_namer *callers);

/* The callers of a function that ran in a context of addresses, with lost tail calls put back. */
const struct context *callers_of_function(struct context_namer *callers,
                                          const struct context *addresses,
                                          struct function *function);

/* The same and then the scopes around this one; `outer` is from callers_of_function. */
const struct context *callers_of_scope(struct context_namer *callers, const struct context *outer,
                                       struct profile_scope *scope);

/* The same and then the site itself: the callers of what it calls. */
const struct context *callers_through(struct context_namer *callers, const struct context *outer,
                                      struct scope_location site);

#endif
