/* Questions about types, written as C++ that follows a source. They add nothing to its object. A
 * worker answers each with a signature: see `questions` in daemon/worker/protocol.h. */
#pragma once

#include "client/base/base.h"
#include "daemon/worker/protocol.h"

/* Stands for any number of parameters, or for all of a kernel's. */
#define ALL_PARAMETERS SIZE_MAX

struct question {
    char *subject;    /* A kernel's name, symbol or name expression, or a scope. */
    size_t parameter; /* A position, or ALL_PARAMETERS. */
    bool is_extern_c; /* Any answer is proved to be about the function whose symbol is `subject`. */
    char *scope;      /* The namespace of questions_add_symbol(), or NULL. */
    char *text;       /* NULL once the question has been withdrawn. */
};

/* A list starts as all zeros. */
struct questions {
    struct question *items;
    size_t count;
};

void questions_clear(struct questions *questions);

/* Asks for the parameters of the function with a qualified name. There is no answer if the name is
 * a macro or is overloaded. It leaves the meaning of name expressions as it was. */
void questions_add_name(struct questions *questions, const char *name, bool is_extern_c);

/* Asks for the parameters of the kernel that a name expression names. */
void questions_add_expression(struct questions *questions, const char *expression);

/* The rest are only for a request without name expressions, since they change what names mean. */

/* Prepares a namespace, "" or "a::b::", for the next kind of question. It has no answer itself. */
void questions_add_scope(struct questions *questions, const char *scope);

/* Asks for the parameters of an extern "C" kernel, if it is in this namespace. */
void questions_add_symbol(struct questions *questions, const struct kernel_info *kernel,
                          const char *scope);

/* Asks whether an extern "C" kernel has these parameters, which are read in that namespace. */
void questions_add_declaration(struct questions *questions, const char *symbol, const char *scope,
                               const char *parameters);

/* Asks for a kernel's parameters by its demangled name, or what one demangled type stands for. */
void questions_add_demangled(struct questions *questions, const char *symbol, size_t parameter,
                             const char *demangled);

/* Appends the questions to a request's source. */
void questions_put(const struct questions *questions, struct worker_request *request);

/* Returns the signature that answers a question, or NULL. */
const char *questions_answer(const struct questions *questions, size_t index,
                             const struct worker_answer *answer);

/* NVRTC answers no question if one is an error. This withdraws such questions, and returns true if
 * the others are worth asking again. */
bool questions_withdraw_errors(struct questions *questions, const struct worker_answer *answer);
