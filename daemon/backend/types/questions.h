/* Questions about types, written as C++ that follows a source. They add nothing to its object. A
 * worker answers each with a signature: see `questions` in daemon/worker/protocol.h. */
#pragma once

#include "client/base/base.h"
#include "daemon/worker/protocol.h"

/* Stands for any number of parameters, or for all of a kernel's. */
#define ALL_PARAMETERS SIZE_MAX

/* What a question is about. This is kept for whoever reads its answer. */
struct question {
    char *subject;    /* A kernel's name, symbol or name expression. */
    size_t parameter; /* A position, or ALL_PARAMETERS. */
};

/* A list starts as all zeros. */
struct questions {
    struct question *items;
    size_t count;
    struct buffer text;
};

void questions_clear(struct questions *questions);

/* Asks for the parameters of the function with a qualified name. There is no answer, and no error
 * either, if the name is a macro, or unless just one such function has `parameter_count`. */
void questions_add_name(struct questions *questions, const char *subject, const char *name,
                        size_t parameter_count);

/* Undefines a macro for the questions that follow, and for the request's name expressions. */
void questions_undefine(struct questions *questions, const char *macro);

/* Asks for the parameters of the kernel that an expression names. */
void questions_add_expression(struct questions *questions, const char *subject,
                              const char *expression);

/* Asks what the type of one parameter stands for. */
void questions_add_type(struct questions *questions, const char *subject, size_t parameter,
                        const char *type);

/* Appends the questions to a request's source. */
void questions_put(const struct questions *questions, struct worker_request *request);

/* Returns the answer to a question, or NULL. */
const char *questions_answer(const struct worker_answer *answer, size_t index);
