/*
 * The stand-in for hipcc's clang. It is run in one of two ways:
 *
 *     clang++ ARGUMENT...             through a link in the folder that HIP_CLANG_PATH names
 *     kiln-cc COMPILER ARGUMENT...    by `kiln cc`
 *
 * It serves the command from the daemon, or else becomes the real program. docs/hipcc.md has more.
 */
#include "client/base/paths.h"
#include "client/cc/explain.h"
#include "client/cc/real_compiler.h"
#include "client/cc/service.h"
#include "client/connection/client.h"
#include "client/protocol/cc_spec.h"
#include "client/protocol/pass_counts.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static struct kiln_client *open_client(struct pass *pass)
{
    /* The real compiler can take over, so a stalled daemon is given less time than usual. */
    bool has_limit = variable_get("KILN_STALL_SECONDS") != NULL;
    struct kiln_error error;
    struct kiln_client *client =
        kiln_client_open(has_limit ? NULL : "{\"KILN_STALL_SECONDS\": \"10\"}", &error);
    if (!client)
        pass_set(pass, "no_daemon", "%s", error.message);
    return client;
}

/* Returns false if the real compiler is to run. hipcc's own queries are not counted. */
static bool serve(const char *compiler, char *const *arguments, int *status)
{
    struct invocation invocation;
    struct pass pass;
    struct served served = {0};
    struct kiln_client *client =
        invocation_read(&invocation, compiler, arguments, &pass) ? open_client(&pass) : NULL;
    bool is_served = client && service_run(client, &invocation, &served, &pass);
    bool counts = !client || invocation.kind != INVOCATION_QUERY;
    if (counts && is_served)
        pass_counts_add_served(client_settings(client)->cache_folder, "cc", served.is_hit);
    else if (counts)
        pass_count("cc", &pass);
    kiln_client_close(client);
    invocation_clear(&invocation);
    *status = served.status;
    return is_served;
}

/* Returns only for a query. hipcc makes one before it compiles, and needs the real answer. */
static void explain(const char *compiler, char *const *arguments)
{
    struct invocation invocation;
    struct pass pass;
    bool is_read = invocation_read(&invocation, compiler, arguments, &pass);
    if (is_read && invocation.kind == INVOCATION_QUERY) {
        invocation_clear(&invocation);
        return;
    }
    if (is_read && invocation.kind == INVOCATION_PROBE)
        explain_finish(NULL);
    struct kiln_client *client = is_read ? open_client(&pass) : NULL;
    struct served served;
    explain_finish(client && service_run(client, &invocation, &served, &pass) ? NULL : &pass);
}

/* Returns the program that the command is for, and moves `argv` on to that program's name. */
static char *find_program(char ***argv)
{
    if (text_equals(path_name(**argv), path_name(CC_STAND_IN)) && (*argv)[1]) {
        AUTO_FREE char *launched = real_compiler_search_path(*++*argv);
        if (!launched || !stamp_is_same_file(launched, "/proc/self/exe"))
            return must_copy(launched);
    }
    AUTO_FREE char *real = real_compiler_find(path_name(**argv), *argv + 1);
    return real && !stamp_is_same_file(real, "/proc/self/exe") ? must_copy(real) : NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    must_allocate_json();
    AUTO_FREE char *program = find_program(&argv);
    if (!program) {
        fprintf(stderr,
                "kiln: cannot find the real %s; put it or hipconfig on PATH, or set "
                "KILN_CLANG_PATH to its folder\n",
                path_name(argv[0]));
        return EXIT_NOT_FOUND;
    }
    int status = 0;
    bool is_tool = text_matches(path_name(program), "@(clang-offload-*|?(ld.)lld|llc|llvm-*)");
    if (explain_is_wanted())
        explain(program, argv + 1);
    else if (!is_tool && serve(program, argv + 1, &status))
        return status;

    argv[0] = program;
    execv(program, argv);
    status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    fprintf(stderr, "kiln: cannot run %s: %s\n", program, strerror(errno));
    return status;
}
