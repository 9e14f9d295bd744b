/* Finds the files that make up a user's clang: its programs, and the parts of LLVM that they load.
 */
#include "daemon/backend/cc/cc.h"

#include "arch/code_object.h"
#include "cache/keys/watch.h"
#include "client/base/process.h"
#include "daemon/backend/hiprtc/hiprtc.h"

#include <fcntl.h>

/* Returns the dynamic loader that a program asks for, or NULL for a script or a static program. */
static char *find_loader(const char *program)
{
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    AUTO_ELF *file = elf_begin(fd, ELF_C_READ, NULL);
    char *loader = NULL;
    GElf_Phdr segment;
    for (int i = 0; !loader && gelf_getphdr(file, i, &segment); i++) {
        Elf_Data *name = segment.p_type == PT_INTERP
                             ? elf_getdata_rawchunk(file, (int64_t)segment.p_offset,
                                                    segment.p_filesz, ELF_T_BYTE)
                             : NULL;
        loader = name ? must_copy_bytes(name->d_buf, name->d_size) : NULL;
    }
    close(fd);
    return loader;
}

/* Returns the loader's list of a program's libraries, or NULL. The program itself is not run. */
static char *list_libraries(const char *loader, const char *program, const char *library_path)
{
    AUTO_STRINGS command = {0};
    STRINGS_ADD(&command, loader, "--list", program);
    AUTO_FREE char *variable = must_format("LD_LIBRARY_PATH=%s", library_path ? library_path : "");
    return process_read(&command, (char *[]){variable, NULL}, STDOUT_FILENO, NULL);
}

static char *watch_and_resolve(const char *path)
{
    return watch_path(path).kind == STAMP_FILE ? realpath(path, NULL) : NULL;
}

/* The view is preloaded into each program, so that must be one which a loader starts. */
static bool add_program(struct layout *layout, const char *program, const char *library_path,
                        struct kiln_error *error)
{
    if (strings_contain(&layout->identity, program))
        return true;
    AUTO_FREE char *loader = find_loader(program);
    AUTO_FREE char *list = loader ? list_libraries(loader, program, library_path) : NULL;
    if (!list)
        return error_set(error, KILN_NO_TOOLCHAIN,
                         "%s is a script or a static program, or lacks a library", program);
    strings_add(&layout->identity, program);
    strings_add(&layout->libraries, program);
    strings_add_unique(&layout->libraries, loader);
    /* Each line has the form "NAME => PATH (ADDRESS)". */
    for (char *rest = list; rest;) {
        char *line = strsep(&rest, "\n");
        if (!text_matches(line, "\tlib@(LLVM|clang|lld)* => /* (*)"))
            continue;
        *strrchr(line, ' ') = '\0';
        AUTO_FREE char *library = watch_and_resolve(strchr(line, '/'));
        if (library)
            strings_add_unique(&layout->identity, library);
    }
    return true;
}

/* Workers read code objects with the comgr of the ROCm that holds the compiler, if one does. */
static void add_rocm(struct layout *layout)
{
    struct layout rocm = {0};
    AUTO_FREE char *folder = must_copy(layout->root);
    for (char *slash; !rocm.name && (slash = strrchr(folder, '/')) && slash > folder;) {
        *slash = '\0';
        rocm_read_layout(folder, &rocm, NULL);
    }
    layout->name = rocm.name ? must_format("%s clang", rocm.name) : must_copy("clang");
    layout->loader = must_copy(rocm.loader);
    layout->library_folder = must_copy(rocm.library_folder);
    strings_add(&layout->libraries, rocm.name ? rocm.libraries.items[0] : "");
    layout_clear(&rocm);
}

/* The layout's `libraries` are comgr or "", the compiler's folder, its programs and their loaders.
 */
static bool read_layout(const struct unit *unit, struct layout *layout, struct kiln_error *error)
{
    AUTO_FREE char *compiler = watch_and_resolve(unit->options.items[0]);
    json_auto_t *as_text = json_string(compiler);
    if (!as_text || !text_matches(path_name(compiler), "@(*clang*|amdllvm)"))
        return error_set(error, KILN_NO_TOOLCHAIN, "%s is not clang", unit->options.items[0]);
    *layout = (struct layout){.compiler = "cc", .root = must(path_parent(compiler))};
    add_rocm(layout);
    strings_add(&layout->libraries, layout->root);
    AUTO_FREE char *prefix = must(path_parent(layout->root));
    AUTO_FREE char *resources = must_format("%s/lib/clang", prefix);
    map_set(&layout->roots, "sdk", resources);

    /* AMD's amdclang++ only starts the clang beside it. */
    const char *const programs[] = {path_name(compiler), "clang", "lld"};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        AUTO_FREE char *path = must_format("%s/%s", layout->root, programs[i]);
        AUTO_FREE char *program = watch_and_resolve(path);
        if (program && !add_program(layout, program, unit->library_path, error))
            return false;
    }
    return true;
}

struct toolchain *cc_find_toolchain(const struct unit *unit, struct cache *cache,
                                    struct kiln_error *error)
{
    /* The last few answers hold until a watched file changes. */
    static struct known {
        struct digest question;
        struct toolchain *toolchain;
    } known[16];
    static size_t next;
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    AUTO_FREE char *asked =
        must_format("%" PRIu64 "\n%s\n%s", watch_refresh(), unit->options.items[0],
                    unit->library_path ? unit->library_path : "");
    struct digest question = digest_of_bytes(asked, strlen(asked));
    struct toolchain *toolchain = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(known) && !toolchain; i++)
        toolchain = digest_equals(&known[i].question, &question) ? known[i].toolchain : NULL;
    struct layout layout = {0};
    if (!toolchain && read_layout(unit, &layout, error)) {
        toolchain = toolchain_intern(&layout, cache);
        known[next++ % COUNT_OF(known)] = (struct known){question, toolchain};
    } else {
        layout_clear(&layout);
    }
    pthread_mutex_unlock(&lock);
    return toolchain;
}
