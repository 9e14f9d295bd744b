#include "daemon/context.h"

#include "cache/keys/watch.h"
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "client/settings.h"
#include "daemon/notice.h"
#include "daemon/request/shipped.h"
#include "daemon/toolchain/cuda.h"
#include "daemon/toolchain/rocm.h"

#include <pthread.h>
#include <uthash.h>

enum {
    MAX_KEPT_CONTEXTS = 64,
    MAX_HELLO_BYTES = 256 << 10
};

static bool (*const finders[VENDOR_CPU])(const json_t *, struct layout *, struct kiln_error *) = {
    [VENDOR_AMD] = rocm_find,
    [VENDOR_NVIDIA] = cuda_find,
};

struct found_toolchain {
    struct toolchain *toolchain;
    uint64_t generation;
};

struct kept_context {
    struct context context;
    int references;
    char *text;
    UT_hash_handle hh;
    pthread_mutex_t lock;
    struct found_toolchain found[COUNT_OF(finders)];
};

struct contexts {
    const struct config *config;
    struct cache *cache;
    struct remote *remote;
    json_t *file_view;
    uint64_t made;
    struct kept_context *kept; /* The oldest first, with one reference each. */
};

bool context_check_shares_files(const struct context *context, const char *advice,
                                struct kiln_error *error)
{
    return !context->foreign ||
           error_set(error, KILN_FORBIDDEN,
                     "the daemon does not share this client's files (another container?); %s",
                     advice);
}

bool context_check_template_path(const struct context *context, struct kiln_error *error)
{
    return json_array_size(json_object_get(context->hello, "template_path")) == 0 ||
           context_check_shares_files(
               context, "unset KILN_TEMPLATE_PATH, or use a KILN_DIR and a daemon of your own",
               error);
}

static bool check_toolchain_folder(const struct context *context, enum vendor vendor,
                                   struct kiln_error *error)
{
    const char *field = vendor == VENDOR_AMD ? "rocm" : "cuda";
    const char *folder = json_get_string(context->hello, field);
    const json_t *theirs = json_object_get(json_object_get(context->hello, "folder_ids"), field);
    json_auto_t *ours = context->foreign && folder && theirs ? settings_folder_id(folder) : NULL;
    return !ours || json_equal(ours, theirs) ||
           error_set(error, KILN_NO_TOOLCHAIN,
                     "%s is another folder to the daemon than to this client (another "
                     "container?); name no toolchain, and the daemon uses its own",
                     folder);
}

struct toolchain *context_toolchain(struct context *context, enum vendor vendor,
                                    struct kiln_error *error)
{
    if (vendor >= COUNT_OF(finders) || !finders[vendor]) {
        error_set(error, KILN_NO_TOOLCHAIN, "Kiln has no compiler for this target");
        return NULL;
    }
    struct kept_context *kept = (struct kept_context *)context;
    struct found_toolchain *found = &kept->found[vendor];
    uint64_t generation = watch_refresh();
    pthread_mutex_lock(&kept->lock);
    /* The places where there was none are not watched, so they are searched each time. */
    if (!found->toolchain || found->generation != generation) {
        struct layout layout;
        bool exists = check_toolchain_folder(context, vendor, error) &&
                      finders[vendor](context->hello, &layout, error);
        found->toolchain = exists ? toolchain_get(&layout, context->cache) : NULL;
        found->generation = generation;
    }
    struct toolchain *toolchain = found->toolchain;
    pthread_mutex_unlock(&kept->lock);
    return toolchain;
}

struct context *context_ref(struct context *context)
{
    ((struct kept_context *)context)->references++;
    return context;
}

void context_unref(struct context *context)
{
    struct kept_context *kept = (struct kept_context *)context;
    if (!kept || --kept->references > 0)
        return;
    pthread_mutex_destroy(&kept->lock);
    shipped_free(context->shipped);
    json_decref(context->hello);
    free(context->notice);
    free(kept->text);
    free(kept);
}

/* Fields that it does not know are a newer client's, and are let through. */
static bool check_hello(const json_t *hello, struct kiln_error *error)
{
    json_t *list = NULL;
    if (!json_is_object(hello))
        return error_set(error, KILN_BAD_SPEC, "expected an object: {...}");
    return fields_strings(hello, "template_path", &list, error) &&
           fields_strings(hello, "bundles", &list, error) &&
           fields_strings(hello, "force_reference", &list, error);
}

static struct kept_context *create(struct contexts *contexts, json_t *hello)
{
    const json_t *file_view = json_object_get(hello, "file_view");
    struct kept_context *kept = must_alloc(sizeof *kept);
    kept->context = (struct context){
        .id = ++contexts->made,
        .config = contexts->config,
        .cache = contexts->cache,
        .remote = contexts->remote,
        .hello = json_incref(hello),
        .wants_pulse = json_is_true(json_object_get(hello, "pulse")),
        .shipped = shipped_new(json_object_get(hello, "bundles")),
        .frozen = json_get_boolean(hello, "frozen"),
        .foreign = file_view && !json_equal(file_view, contexts->file_view),
        .notice = notice_for_hello(hello, contexts->config),
    };
    kept->references = 1;
    pthread_mutex_init(&kept->lock, NULL);
    return kept;
}

static void drop_oldest(struct contexts *contexts)
{
    struct kept_context *oldest = contexts->kept;
    HASH_DEL(contexts->kept, oldest);
    context_unref(&oldest->context);
}

struct context *contexts_get(struct contexts *contexts, const char *hello, size_t size,
                             struct kiln_error *error)
{
    if (size > MAX_HELLO_BYTES) {
        error_set(error, KILN_TOO_LARGE, "a hello has %d bytes at most", MAX_HELLO_BYTES);
        return NULL;
    }
    struct kept_context *kept = NULL;
    HASH_FIND(hh, contexts->kept, hello, size, kept);
    if (kept)
        return context_ref(&kept->context);

    json_auto_t *fields = fields_parse(hello, size, error);
    if (!fields || !check_hello(fields, error)) {
        error_prefix(error, "hello");
        return NULL;
    }
    if (HASH_COUNT(contexts->kept) == MAX_KEPT_CONTEXTS)
        drop_oldest(contexts);
    kept = create(contexts, fields);
    kept->text = must_copy_bytes(hello, size);
    HASH_ADD_KEYPTR(hh, contexts->kept, kept->text, size, kept);
    return context_ref(&kept->context);
}

struct contexts *contexts_new(const struct config *config, struct cache *cache,
                              struct remote *remote)
{
    struct contexts *contexts = must_alloc(sizeof *contexts);
    *contexts = (struct contexts){config, cache, remote, .file_view = settings_file_view()};
    return contexts;
}

void contexts_free(struct contexts *contexts)
{
    while (contexts->kept)
        drop_oldest(contexts);
    json_decref(contexts->file_view);
    free(contexts);
}
