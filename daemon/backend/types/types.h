/*
 * Finds the types of a source's kernels' parameters, which no code object records.
 *
 * Every type comes from the compiler. Most are found by the compile itself, from mangled names and
 * from questions that follow the source. If that leaves some out, the front end runs once or twice
 * more, and is asked about the very kernels that the object holds. Whatever goes wrong, the compile
 * keeps the object and the log that it would have had, and only those types are ARGUMENT_UNKNOWN.
 */
#pragma once

#include "daemon/backend/backend.h"
#include "daemon/backend/types/questions.h"
#include "daemon/backend/types/scan.h"

enum types_step {
    TYPES_IDLE,        /* The request that is running has nothing to do with types. */
    TYPES_COMPILING,   /* It is the compile. */
    TYPES_COMPILED,    /* The back end is reading the compile's result. */
    TYPES_BY_NAME,     /* It asks about the kernels that are left, by their symbols' names. */
    TYPES_LAST_RESORT, /* It tries each namespace for extern "C" kernels, and others' types. */
};

/* A search starts as all zeros, and belongs to one compilation. */
struct type_search {
    enum types_step step;
    struct worker_request request; /* The compile's request, without questions. */
    struct scanned_kernels scanned;
    int repeats;                  /* This many rounds were asked again without their errors. */
    struct questions questions;   /* Those of the request that is running. */
    struct string_map signatures; /* The demangled name of each of the object's kernels. */
};

void types_clear(struct type_search *search);

/* Adds questions to a request that is otherwise ready, and that may make the final object. */
void types_ask(struct type_search *search, const struct compilation *compilation,
               struct worker_request *request);

/* A back end that calls types_ask() has this as its `resume`, and passes its own reading of results
 * as `resume_compile`. That sees only the results of its own requests. */
bool types_resume(struct type_search *search, struct compilation *compilation,
                  struct worker_result *last, struct worker_request *next,
                  bool (*resume_compile)(struct compilation *, struct worker_result *,
                                         struct worker_request *));
