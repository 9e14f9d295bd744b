/*
 * What the daemon and a worker process agree on. The daemon starts a worker as
 *
 *     kiln-worker FOLDER COMPILER LIBRARY...
 *
 * with a socket as its standard input. Each frame on that socket is a worker_request in JSON, and
 * gets one frame in return: a worker_answer in JSON, with the compiler's output as its raw bytes.
 */
#pragma once

#include "client/protocol/report.h"

enum worker_op {
    WORKER_COMPILE,
    WORKER_DESCRIBE,    /* List the compiler's targets, and how the worker is confined. */
    WORKER_DISASSEMBLE, /* List the instructions of `object`. */
};

struct worker_request {
    enum worker_op op;
    char *arch;
    char *name; /* The name of the main file. */
    char *source;
    struct strings options;
    struct strings names; /* Name expressions to instantiate. */

    /* Headers that the compiler's library writes out itself. The two lists run in step. */
    struct strings header_names;
    struct strings header_texts;

    /* The compiler sees each of these folders as VIEW_PREFIX NAME. `roots` are traced. */
    struct string_map roots;
    struct string_map sealed; /* Kiln's own folders, which no path can climb out of. */

    char *hidden; /* A pattern of paths that the compiler is not to find, or NULL. */

    bool plain;   /* Call the library just as a program would, and add nothing to the source. */
    bool bitcode; /* Return bitcode, which is also how a precompiled header comes out. */
    bool check;   /* Fail the compile if its object would crash or mix warp widths. */

    /* The source ends by defining this many types, named by WORKER_QUESTION and numbered from 0.
     * The answer's `signatures` say what they are. `only_answers` means that no object is wanted.
     */
    int64_t questions;
    bool only_answers;

    /* A compiler that is a program runs `options` as a command, with just these variables. It runs
     * in the root TRACE_CURRENT_ROOT, and `name` is the code object that it writes, or NULL. */
    struct strings environment;
    bool is_background;    /* It gets only the time that other programs leave idle. */
    bool hides_own_folder; /* It cannot learn the path of its current folder. */

    char *object; /* The code object to disassemble, in hex. */
};

struct worker_answer {
    struct reason refusal; /* Why the request could not be tried. Nothing else is then set. */
    bool compiled;
    struct report report; /* The daemon adds its dialect, its PTX and its reason. */
    json_t *fields;       /* The answer to describe or disassemble, which goes to the client. */

    /* Maps each kernel's symbol to its demangled form, and each question's name to its type. */
    struct string_map signatures;

    /* The keys are parameters that are known to be no numbers, each named by WORKER_PARAMETER. */
    struct string_map aggregates;
};

extern const struct codec worker_request_codec, worker_answer_codec;

/* The compiler's messages place each question in a file of its own name, and what they share in
 * WORKER_QUESTIONS_FILE. A question with an error in it has WORKER_QUESTION_ERROR as its type. */
#define WORKER_QUESTIONS_FILE "<kiln questions>"
#define WORKER_QUESTION_PREFIX "__kiln_question_"
#define WORKER_QUESTION WORKER_QUESTION_PREFIX "%zu"
#define WORKER_QUESTION_ERROR "<error>"

#define WORKER_PARAMETER "%s_param_%zu" /* A kernel's symbol and a position, as PTX has them. */

/* Nobody can make a folder in /proc, so these names never hide a real file. */
#define VIEW_PREFIX "/proc/kiln/"

/* The trace begins when the compiler opens a file in a root. A request whose source is in no root
 * puts this empty root first on the search path, and its trace begins when the compiler looks
 * there. */
#define VIEW_START_ROOT "start"

/* Files in the worker's folder. They start empty for each request, and survive a crash. trace.h
 * describes the first, and only a compiler that is a program has the last. */
#define WORKER_TRACE_FILE "trace"
#define WORKER_STDERR_FILE "stderr"
#define WORKER_STDOUT_FILE "stdout"

/* If `check` fails with these words, the daemon compiles again with KILN_CHECK_CUT_BALLOTS. */
#define WORKER_HALF_OF_BALLOT "only the lower half of this ballot is read"

enum {
    WORKER_MAX_LOG_BYTES = 256 << 10,
    WORKER_MAX_OBJECT_BYTES = 256 << 20,
    WORKER_MAX_FILE_BYTES = 512 << 20,
    WORKER_STATUS_FILE_TOO_LARGE = 100 /* A worker exits with this when it passes that limit. */
};
