#include "client/cc/real_compiler.h"

#include "client/base/paths.h"
#include "client/base/process.h"
#include "client/protocol/cc_spec.h"

char *real_compiler_search_path(const char *program)
{
    if (strchr(program, '/'))
        return access(program, X_OK) == 0 ? path_resolve(NULL, program) : NULL;
    AUTO_FREE char *folders = must_copy(getenv("PATH"));
    for (char *rest = folders; rest;) {
        const char *folder = strsep(&rest, ":");
        AUTO_FREE char *path = must_format("%s/%s", *folder ? folder : ".", program);
        if (file_is_regular(path) && access(path, X_OK) == 0)
            return path_resolve(NULL, path);
    }
    return NULL;
}

/* ---- Which hipcc ---- */

static long parent_of(long pid)
{
    AUTO_FREE char *path = must_format("/proc/%ld/stat", pid);
    AUTO_FREE char *status = file_read(path, 4096, NULL, NULL);
    const char *after_name = status ? strrchr(status, ')') : NULL;
    return after_name ? strtol(after_name + strlen(") S"), NULL, 10) : 0;
}

static char *hipconfig_beside(const char *program)
{
    return must_format("%.*shipconfig", (int)(path_name(program) - program), program);
}

/* Returns the file that a process runs, which for ROCm 6.0's hipcc is a script of Perl. */
static char *find_program(long pid)
{
    AUTO_FREE char *link = must_format("/proc/%ld/exe", pid);
    char program[PATH_MAX] = "";
    if (readlink(link, program, sizeof program - 1) < 0 ||
        !text_starts_with(path_name(program), "perl"))
        return must_copy(program);
    AUTO_FREE char *path = must_format("/proc/%ld/cmdline", pid);
    size_t size = 0;
    AUTO_FREE char *words = file_read(path, SIZE_MAX / 2, &size, NULL);
    return must_copy(words && strlen(words) < size ? words + strlen(words) + 1 : "");
}

/* A machine may have several ROCms, so the hipcc that has started this process is the one to ask.
 * It does that through a shell. */
static char *find_callers_hipconfig(void)
{
    long pid = getppid();
    for (int generation = 0; generation < 2; generation++, pid = parent_of(pid)) {
        AUTO_FREE char *program = find_program(pid);
        if (text_matches(path_name(program), "hip@(cc|config)*"))
            return hipconfig_beside(program);
    }
    return NULL;
}

/* CMake calls clang itself, once it has asked the hipconfig on PATH for the folder. */
static char *find_hipconfig(const char *hipcc, const char *rocm)
{
    AUTO_FREE char *callers = hipcc ? hipconfig_beside(hipcc) : find_callers_hipconfig();
    AUTO_FREE char *in_rocm = rocm ? must_format("%s/bin/hipconfig", rocm) : NULL;
    const char *const choices[] = {callers, "hipconfig", in_rocm, "/opt/rocm/bin/hipconfig"};
    char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(choices) && !found; i++)
        found = choices[i] ? real_compiler_search_path(choices[i]) : NULL;
    return found;
}

/* ---- Its folder ---- */

static char *ask_hipconfig(const char *hipconfig, const char *rocm)
{
    AUTO_STRINGS command = {0};
    AUTO_STRINGS variables = {0};
    STRINGS_ADD(&command, hipconfig, "--hipclangpath");
    strings_add(&variables, "HIP_PLATFORM=amd");
    if (rocm)
        strings_addf(&variables, "ROCM_PATH=%s", rocm);
    for (char **variable = environ; *variable; variable++) {
        if (!text_matches(*variable, "@(HIP_CLANG_PATH|HIP_PLATFORM|ROCM_PATH)=*"))
            strings_add(&variables, *variable);
    }
    AUTO_FREE char *answer = process_read(&command, variables.items, STDOUT_FILENO, NULL);
    return answer ? must(text_trim(answer, strlen(answer))) : NULL;
}

/* Returns the path of a file in the cache that remembers hipconfig's answer, or NULL. */
static char *name_note(const char *hipconfig, const char *rocm)
{
    AUTO_FREE char *cache = paths_cache_folder(variable_get("KILN_DIR"), NULL, NULL);
    struct stamp stamp = stamp_of_path(hipconfig);
    const char *hip = variable_get("HIP_PATH");
    AUTO_FREE char *question = must_format("%s\n%" PRId64 "\n%s\n%s", hipconfig, stamp.changed_ns,
                                           rocm ? rocm : "", hip ? hip : "");
    return cache ? must_format("%s/cc/%016" PRIx64 ".clang", cache, text_hash(question)) : NULL;
}

const char *real_compiler_users_folder(void)
{
    const char *folder = variable_get("HIP_CLANG_PATH");
    return folder && !text_ends_with(folder, CC_STAND_IN_FOLDER) ? folder : NULL;
}

static char *find_folder(const char *hipcc, const char *rocm)
{
    /* A build that has stored the stand-in's path may be run again without `kiln exec`. */
    const char *own = real_compiler_users_folder();
    const char *chosen = own ? own : variable_get("KILN_CLANG_PATH");
    if (chosen)
        return path_resolve(NULL, chosen);
    AUTO_FREE char *hipconfig = find_hipconfig(hipcc, rocm);
    AUTO_FREE char *note = hipconfig ? name_note(hipconfig, rocm) : NULL;
    /* The note chooses a program to run, so one that another user has written is ignored. */
    struct stat status;
    bool is_own = note && lstat(note, &status) == 0 && status.st_uid == geteuid();
    AUTO_FREE char *remembered = is_own ? file_read(note, PATH_MAX, NULL, NULL) : NULL;
    if (remembered && file_is_folder(remembered))
        return must_copy(remembered);

    char *folder = hipconfig ? ask_hipconfig(hipconfig, rocm) : NULL;
    AUTO_FREE char *parent = folder && note ? must(path_parent(note)) : NULL;
    if (parent && file_make_folder(parent, NULL))
        file_replace(note, folder, strlen(folder), NULL);
    return folder;
}

char *real_compiler_find(const char *name, char *const *arguments)
{
    const char *rocm = variable_get("ROCM_PATH");
    for (; *arguments; arguments++)
        rocm = text_starts_with(*arguments, "--rocm-path=") ? strchr(*arguments, '=') + 1 : rocm;
    AUTO_FREE char *folder = find_folder(NULL, rocm);
    return folder && *folder ? must_format("%s/%s", folder, name) : NULL;
}

bool real_compiler_exists(const char *hipcc)
{
    AUTO_FREE char *folder = find_folder(hipcc, variable_get("ROCM_PATH"));
    AUTO_FREE char *compiler = folder ? must_format("%s/clang++", folder) : NULL;
    return compiler && access(compiler, X_OK) == 0;
}
