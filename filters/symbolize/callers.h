/* Turns contexts of addresses into contexts of named frames. A frame that has no name cuts off
 * itself and all outer ones. */
#ifndef FILTERS_SYMBOLIZE_CALLERS_H
#define FILTERS_SYMBOLIZE_CALLERS_H

#include "filters/symbolize/outline.h"
#include "filters/symbolize/tail_calls.h"

struct callers {
    const struct intake *intake;
    struct outlines *outlines;
    size_t max_cycle; /* A longer cycle of frames is not taken for recursion. */
    struct tail_calls tail_calls;
    struct named_context *named; /* By the id of a context of addresses. */
    context_path pending;
};

void callers_init(struct callers *callers, const struct intake *intake, struct outlines *outlines,
                  size_t max_cycle);
void callers_deinit(struct callers *callers);

/* The callers of a function that ran in a context of addresses, with lost tail calls put back. */
const struct context *callers_of_function(struct callers *callers, const struct context *addresses,
                                          struct function *function);

/* The same and then the parts around this one; `outer` is from callers_of_function. */
const struct context *callers_of_part(struct callers *callers, const struct context *outer,
                                      struct part *part);

/* The same and then the site itself: the callers of what it calls. */
const struct context *callers_through(struct callers *callers, const struct context *outer,
                                      struct site site);

#endif
