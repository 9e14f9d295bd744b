/* kiln-worker: the process in which a compiler runs, and may crash. order.h says how it is used. */
#include "client/base/base.h"
#include "client/protocol/wire.h"
#include "daemon/backend/hiprtc/worker/disassembly.h"
#include "daemon/worker/compiler.h"
#include "daemon/worker/confine.h"
#include "daemon/worker/protocol.h"
#include "daemon/worker/view.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { DAEMON_FD = STDIN_FILENO, LAST_WORDS_BYTES = 4096 };

struct worker {
    const char *folder;
    const struct compiler *compiler;
    json_t *confinement;
    struct kiln_error problem; /* If it could not get ready, each order is answered with this. */
};

static const struct compiler *find_compiler(const char *name)
{
    static const struct compiler *const compilers[] = {&compiler_hiprtc, &compiler_nvrtc};
    for (size_t i = 0; i < COUNT_OF(compilers); i++) {
        if (text_equals(compilers[i]->name, name))
            return compilers[i];
    }
    return NULL;
}

/* A dying compiler's last words go to standard error, not to its log. */
static bool enter_folder(const char *folder, struct kiln_error *error)
{
    /* An .incbin looks in the current folder untraced, so nothing must be there. */
    AUTO_FREE char *current = must_format("%s/current", folder);
    if (!file_make_folder(current, error))
        return false;
    int flags = O_WRONLY | O_CREAT | O_APPEND;
    int fd = chdir(current) == 0 ? open("../" WORKER_STDERR_FILE, flags, 0600) : -1;
    if (fd < 0 || dup2(fd, STDERR_FILENO) < 0 || setenv("TMPDIR", folder, 1) != 0)
        return error_from_errno(error, "cannot work in %s", folder);
    close(fd);
    return true;
}

/* If it is a full disk that kills the compiler, these words are all that tells it from a crash. */
static bool make_room_for_last_words(void)
{
    return ftruncate(STDERR_FILENO, 0) == 0 &&
           (fallocate(STDERR_FILENO, FALLOC_FL_KEEP_SIZE, 0, LAST_WORDS_BYTES) == 0 ||
            errno == EOPNOTSUPP);
}

/* A lower limit is the machine's, and says nothing of the source. */
static void on_file_too_large(int number)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur == WORKER_MAX_FILE_BYTES)
        _exit(WORKER_STATUS_FILE_TOO_LARGE);
    raise(number);
}

/* One line of assembly can fill a disk, and takes no memory to do it. */
static void limit_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur <= WORKER_MAX_FILE_BYTES)
        return;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){WORKER_MAX_FILE_BYTES, WORKER_MAX_FILE_BYTES});
    struct sigaction once = {.sa_handler = on_file_too_large, .sa_flags = SA_RESETHAND};
    sigaction(SIGXFSZ, &once, NULL);
}

static bool compile(const struct worker *worker, const json_t *order, struct answer *answer,
                    struct kiln_error *error)
{
    if (!view_begin(worker->folder, order, error))
        return false;
    bool tried = worker->compiler->compile(order, answer, error);
    if (!view_end(error) || !tried)
        return false;
    return answer->size <= WORKER_MAX_OBJECT_BYTES ||
           error_set(error, KILN_TOO_LARGE, "the object has %zu bytes; the limit is %d",
                     answer->size, WORKER_MAX_OBJECT_BYTES);
}

static bool carry_out(const struct worker *worker, const struct wire_frame *frame,
                      struct answer *answer, struct kiln_error *error)
{
    *error = worker->problem;
    if (error->kind != KILN_CLASS_NONE)
        return false;
    if (!make_room_for_last_words())
        return error_from_errno(error, "cannot write in %s", worker->folder);
    json_auto_t *order = json_loadb(frame->json, frame->json_size, 0, NULL);
    const char *op = json_get_string(order, "op");
    if (text_equals(op, "compile"))
        return compile(worker, order, answer, error);
    if (text_equals(op, "disassemble"))
        return disassembly_answer(order, answer, error);
    if (text_equals(op, "describe")) {
        json_object_set(answer->fields, "confinement", worker->confinement);
        return worker->compiler->describe(answer, error);
    }
    return error_set(error, KILN_IO_ERROR, "kilnd and kiln-worker are from different releases");
}

static bool serve(const struct worker *worker, const struct wire_frame *frame)
{
    struct kiln_error error;
    struct answer answer = {.fields = json_object()};
    if (!carry_out(worker, frame, &answer, &error)) {
        json_object_set_new(answer.fields, "reason", error_to_json(&error));
        answer.size = 0;
    }
    json_auto_t *whole =
        json_pack("{s:O?, s:O?, s:O, s:O?}", "refusal", json_object_get(answer.fields, "reason"),
                  "compiled", json_object_get(answer.fields, "compiled"), "report", answer.fields,
                  "fields", json_object_get(answer.fields, "compiled") ? NULL : answer.fields);
    AUTO_FREE char *json = must(json_dumps(whole, JSON_COMPACT));
    struct wire_frame reply = {
        .type = WIRE_REPLY,
        .json = json,
        .json_size = strlen(json),
        .data = answer.data,
        .data_size = answer.size,
    };
    AUTO_FREE char *bytes = must(malloc(wire_size(&reply)));
    wire_encode(&reply, bytes);
    json_decref(answer.fields);
    free(answer.data);
    return file_write_all(DAEMON_FD, bytes, wire_size(&reply));
}

int main(int argc, char **argv)
{
    must_allocate_json();
    struct worker worker = {.compiler = argc > 3 ? find_compiler(argv[2]) : NULL};
    if (!worker.compiler) {
        fputs("kiln-worker is for kilnd to run; try 'kiln --help'\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "kiln-worker");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    limit_files();

    worker.folder = argv[1];
    if (enter_folder(worker.folder, &worker.problem)) {
        worker.confinement = confine_to_folder(worker.folder);
        worker.compiler->load(argv + 3, &worker.problem);
    }

    struct wire_reader orders = {0};
    struct wire_frame frame;
    while (wire_reader_await(&orders, DAEMON_FD, SIZE_MAX, &frame) && serve(&worker, &frame))
        continue;
    _exit(0); /* LLVM's destructors have nothing to save. */
}
