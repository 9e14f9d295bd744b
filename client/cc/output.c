#include "client/cc/output.h"

#include "client/base/process.h"
#include "client/cc/host_object.h"

#include <sys/mman.h>

enum { BUNDLE_ALIGNMENT = 4096 };

/* ---- The offload bundle, in which HIP's runtime finds the code for its GPU ---- */

static void add_number(struct buffer *bytes, uint64_t number)
{
    buffer_add(bytes, &number, sizeof number);
}

/* The bundler writes an id as KIND-ARCH-VENDOR-SYSTEM-ENVIRONMENT-TARGET, even with empty parts. */
static char *complete_id(const char *id)
{
    int missing = 5;
    for (const char *dash = id; (dash = strchr(dash, '-')); dash++)
        missing--;
    return must_format("%s%.*s", id, MAX(missing, 0), "-----");
}

/* A bundle's first entry is the host's, which is empty. */
static const void *code_of_entry(struct kiln_result *const *results, size_t index, size_t *size)
{
    *size = 0;
    return index > 0 ? kiln_result_code(results[index - 1], size) : "";
}

static struct buffer write_bundle(const struct strings *ids, struct kiln_result *const *results)
{
    static const char magic[] = "__CLANG_OFFLOAD_BUNDLE__";
    static const char zeros[BUNDLE_ALIGNMENT];
    size_t end = strlen(magic) + sizeof(uint64_t);
    STRINGS_FOR_EACH (id, ids) {
        AUTO_FREE char *whole = complete_id(id);
        end += 3 * sizeof(uint64_t) + strlen(whole);
    }

    struct buffer bundle = {0};
    buffer_add(&bundle, magic, strlen(magic));
    add_number(&bundle, ids->count);
    size_t size = 0;
    for (size_t i = 0; i < ids->count; i++) {
        code_of_entry(results, i, &size);
        add_number(&bundle, roundup(end, BUNDLE_ALIGNMENT));
        add_number(&bundle, size);
        AUTO_FREE char *id = complete_id(ids->items[i]);
        add_number(&bundle, strlen(id));
        buffer_add(&bundle, id, strlen(id));
        end = roundup(end, BUNDLE_ALIGNMENT) + size;
    }
    for (size_t i = 0; i < ids->count; i++) {
        const void *code = code_of_entry(results, i, &size);
        buffer_add(&bundle, zeros, roundup(bundle.size, BUNDLE_ALIGNMENT) - bundle.size);
        buffer_add(&bundle, code, size);
    }
    return bundle;
}

static struct buffer run_bundler(const struct jobs *jobs, struct kiln_result *const *results)
{
    AUTO_STRINGS command = {0};
    strings_add_all(&command, &jobs->bundler);
    strings_add(&command, "-output=-");
    for (size_t i = 0; i < jobs->bundle_ids.count; i++) {
        size_t size = 0;
        const void *code = code_of_entry(results, i, &size);
        int fd = memfd_create("code", 0); /* It stays open until this process ends. */
        if (fd < 0 || !file_write_all(fd, code, size))
            return (struct buffer){0};
        strings_addf(&command, "-input=/proc/self/fd/%d", fd);
    }
    struct buffer bundle = {0};
    bundle.text = process_read(&command, environ, STDOUT_FILENO, &bundle.size);
    return bundle;
}

/* Starting the bundler takes several times as long as a hit, so it is run only for options such as
 * -compress, whose format changes between its releases. */
static struct buffer make_bundle(const struct jobs *jobs, struct kiln_result *const *results)
{
    const struct strings *bundler = &jobs->bundler;
    bool is_plain = bundler->count == 4 && text_equals(bundler->items[1], "-type=o") &&
                    text_equals(bundler->items[2], "-bundle-align=4096");
    for (char **variable = environ; *variable; variable++)
        is_plain = is_plain && !text_starts_with(*variable, "OFFLOAD_BUNDLER_");
    return is_plain ? write_bundle(&jobs->bundle_ids, results) : run_bundler(jobs, results);
}

/* ---- The file ---- */

bool output_write(const char *path, const void *data, size_t size, struct kiln_error *error)
{
    bool is_device = stamp_of_path(path).kind == STAMP_UNKNOWABLE;
    return is_device ? file_write(path, data, size, error) : file_replace(path, data, size, error);
}

bool output_write_object(const struct invocation *invocation, const struct jobs *jobs,
                         struct kiln_result *const *results, struct kiln_error *error)
{
    struct buffer bundle = make_bundle(jobs, results);
    AUTO_FREE char *bundle_bytes = bundle.text;
    if (!bundle_bytes)
        return error_set(error, KILN_IO_ERROR, "%s failed", jobs->bundler.items[0]);
    size_t size = 0;
    const void *host = kiln_result_code(results[jobs->count - 1], &size);
    struct buffer object = host_object_embed(host, size, bundle_bytes, bundle.size);
    AUTO_FREE char *bytes = object.text;
    if (!bytes)
        return error_set(error, KILN_IO_ERROR, "the host's object has an unknown form");
    if (!invocation->chooses_cuid) {
        AUTO_FREE char *folder = getcwd(NULL, 0);
        AUTO_FREE char *command = strings_join(&invocation->command, "\n");
        AUTO_FREE char *origin = must_format("%s\n%s", folder ? folder : "", command);
        host_object_change_cuid(bytes, object.size, origin);
    }
    return output_write(invocation->output, bytes, object.size, error);
}
