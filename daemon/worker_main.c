/* kiln-worker is the process in which a compiler runs, and may crash. It sets itself up, and then
 * answers one request after another. See worker/protocol.h. */
#include "client/protocol/wire.h"
#include "daemon/worker/confine.h"
#include "daemon/worker/processor.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

enum { DAEMON_FD = STDIN_FILENO, RESERVED_STDERR_BYTES = 4096 };

/* Each of these is defined in daemon/backend/NAME/worker/. */
extern const struct compiler compiler_hiprtc, compiler_nvrtc, compiler_cc;
static const struct compiler *const compilers[] = {&compiler_hiprtc, &compiler_nvrtc, &compiler_cc};

static struct {
    const struct compiler *compiler;
    const char *folder;
    struct confinement confinement;
    struct kiln_error start_error; /* If the worker could not get ready, every request gets this. */
} worker;

/* Standard error goes to a file, since a crashing compiler writes there and not to its log. */
static bool enter_folder(const char *folder, struct kiln_error *error)
{
    /* An .incbin looks in the current folder untraced, so that folder must be empty. */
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

/* Empties the file of standard error, and reserves room in it. When a full disk kills the compiler,
 * only its last message tells that from a crash. */
static bool reset_stderr(void)
{
    return ftruncate(STDERR_FILENO, 0) == 0 &&
           (fallocate(STDERR_FILENO, FALLOC_FL_KEEP_SIZE, 0, RESERVED_STDERR_BYTES) == 0 ||
            errno == EOPNOTSUPP);
}

/* A long log keeps its end with its start, since an error may follow any number of warnings. */
static void shorten_log(char *log)
{
    static const char gap[] = "\n[...]\n";
    const size_t half = WORKER_MAX_LOG_BYTES / 2;
    size_t length = strlen(log);
    if (length > WORKER_MAX_LOG_BYTES) {
        memcpy(log + half - strlen(gap), gap, sizeof gap);
        memmove(log + half, log + length - half, half + 1);
    }
}

static bool compile(struct exchange *exchange, struct kiln_error *error)
{
    if (!view_begin(worker.folder, &worker.compiler->view, &exchange->request, error))
        return false;
    /* A program checks its own target, and a crash in it leaves this process unharmed. */
    bool tried = worker.compiler->runs_programs
                     ? worker.compiler->compile(exchange, error)
                     : processor_compile(worker.compiler, exchange, error);
    /* A request that was refused has its error already, and its trace is of no interest. */
    if (!view_end(tried ? error : NULL) || !tried)
        return false;
    shorten_log(exchange->answer.report.log);
    return exchange->output.size <= WORKER_MAX_OBJECT_BYTES ||
           error_set(error, KILN_TOO_LARGE, "the object has %zu bytes; the limit is %d",
                     exchange->output.size, WORKER_MAX_OBJECT_BYTES);
}

static json_t *describe(void)
{
    return json_pack("{s:{s:i, s:b}, s:o}", "confinement", "landlock",
                     worker.confinement.landlock_version, "seccomp", worker.confinement.seccomp,
                     "processors", codec_write(&strings_codec, worker.compiler->processors));
}

static bool answer_request(const struct wire_frame *frame, struct exchange *exchange,
                           struct kiln_error *error)
{
    *error = worker.start_error;
    if (error->kind != KILN_CLASS_NONE)
        return false;
    if (!reset_stderr())
        return error_from_errno(error, "cannot write in %s", worker.folder);
    json_auto_t *json = json_loadb(frame->json, frame->json_size, 0, NULL);
    if (!json || !codec_read(&worker_request_codec, json, &exchange->request, NULL))
        return error_set(error, KILN_IO_ERROR, "kilnd and kiln-worker are from different releases");

    if (exchange->request.op == WORKER_COMPILE)
        return compile(exchange, error);
    if (exchange->request.op == WORKER_DESCRIBE) {
        exchange->answer.fields = describe();
        return true;
    }
    if (!worker.compiler->disassemble)
        return error_set(error, KILN_NO_TOOLCHAIN, "this toolchain cannot disassemble");
    return worker.compiler->disassemble(exchange, error);
}

static bool send_answer(const struct worker_answer *answer, struct blob output)
{
    json_auto_t *json = codec_write(&worker_answer_codec, answer);
    AUTO_FREE char *text = must(json_dumps(json, JSON_COMPACT));
    struct wire_frame frame = {WIRE_REPLY, .json = text, .json_size = strlen(text),
                               .data = output.data, .data_size = output.size};
    AUTO_FREE char *bytes = must(malloc(wire_size(&frame)));
    wire_encode(&frame, bytes);
    return file_write_all(DAEMON_FD, bytes, wire_size(&frame));
}

static bool serve(const struct wire_frame *frame)
{
    struct kiln_error error;
    struct exchange exchange = {0};
    if (!answer_request(frame, &exchange, &error)) {
        codec_clear(&worker_answer_codec, &exchange.answer);
        reason_set(&exchange.answer.refusal, &error);
        exchange.output.size = 0;
    }
    bool sent = send_answer(&exchange.answer, exchange.output);
    codec_clear(&worker_request_codec, &exchange.request);
    codec_clear(&worker_answer_codec, &exchange.answer);
    free(exchange.output.data);
    return sent;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 3 && i < COUNT_OF(compilers); i++) {
        if (text_equals(compilers[i]->name, argv[2]))
            worker.compiler = compilers[i];
    }
    if (!worker.compiler) {
        fputs("kiln-worker is for kilnd to run; try 'kiln --help'\n", stderr);
        return 2;
    }

    must_allocate_json();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_NAME, "kiln-worker");
    worker.folder = argv[1];
    if (enter_folder(worker.folder, &worker.start_error)) {
        worker.confinement =
            confine_to_folder(worker.folder, worker.compiler->runs_programs ? argv + 4 : NULL);
        worker.compiler->load(argv + 3, &worker.start_error);
    }

    struct wire_reader reader = {0};
    struct wire_frame frame;
    while (wire_reader_await(&reader, DAEMON_FD, SIZE_MAX, &frame) && serve(&frame))
        continue;
    _exit(0); /* The compiler's destructors have nothing to save. */
}
