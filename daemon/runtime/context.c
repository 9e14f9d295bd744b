#include "daemon/runtime/context.h"

#include "templates/family/family.h"

#define UNTIL_STOPPED "; run 'kiln stop' to change that"

enum { MAX_KEPT_CONTEXTS = 64, MAX_HELLO_BYTES = 256 << 10 };

bool context_check_shares_files(const struct context *context, const char *advice,
                                struct kiln_error *error)
{
    return !context->is_foreign ||
           error_set(error, KILN_FORBIDDEN,
                     "the daemon does not share this client's files (another container?); %s",
                     advice);
}

bool context_check_template_path(const struct context *context, struct kiln_error *error)
{
    return context->hello.template_path.count == 0 ||
           context_check_shares_files(
               context, "unset KILN_TEMPLATE_PATH, or use a KILN_DIR and a daemon of your own",
               error);
}

static char *notice_of_remote(const struct hello *hello, const struct remote_options *options)
{
    if (hello->remote && !text_equals(hello->remote, options->public_url))
        return must_format("KILN_REMOTE is not in force: the running daemon uses %s" UNTIL_STOPPED,
                           options->public_url ? options->public_url : "no remote");
    if (!options->public_url)
        return NULL;
    if (!remote_options_are_usable(options))
        return must_format("KILN_REMOTE is not in force: %s; then run 'kiln stop'",
                           options->problem.message);
    if (hello->remote_signed && !options->secret)
        return must_copy("KILN_REMOTE_SECRET is not in force: the running daemon takes entries "
                         "that are not signed" UNTIL_STOPPED);
    if (hello->has_remote_read_only && hello->remote_read_only != options->read_only)
        return must_format(
            "KILN_REMOTE_READ_ONLY is not in force: the running daemon %s" UNTIL_STOPPED,
            options->read_only ? "only reads" : "also writes");
    return NULL;
}

/* A misspelt name would leave running the very kernel that its user distrusts. The event loop reads
 * no folders, so a client with families of its own goes unchecked. */
static char *notice_of_forced_references(const struct hello *hello)
{
    if (hello->force_reference.count == 0 || hello->template_path.count > 0)
        return NULL;
    AUTO_STRINGS families = family_list_names(&hello->template_path);
    STRINGS_FOR_EACH (name, &hello->force_reference) {
        if (!text_equals(name, "all") && !strings_contain(&families, name))
            return must_format("KILN_FORCE_REFERENCE names '%s', which is no template; "
                               "'kiln templates' lists them",
                               name);
    }
    return NULL;
}

/* Returns the first thing that a hello asks for and does not get, or NULL. */
static char *find_notice(const struct hello *hello, const struct config *config)
{
    char *notice = notice_of_remote(hello, &config->remote);
    if (!notice)
        notice = notice_of_forced_references(hello);
    if (notice)
        return notice;
    if (hello->network_file_system)
        return must_format(
            "the cache folder is on %s, where a store is not safe, so %s stands in for it; set "
            "KILN_DIR to a local disk, and share kernels with KILN_REMOTE",
            hello->network_file_system, config->cache_folder);
    if (hello->version && !text_equals(hello->version, KILN_VERSION))
        return must_format("this is Kiln %s, and its daemon is of " KILN_VERSION
                           "; after 'kiln stop', the next request starts its own",
                           hello->version);
    if (hello->max_bytes == 0 || hello->max_bytes == config->max_bytes)
        return NULL;
    return must_format("KILN_MAX_SIZE is not in force: the running daemon keeps %" PRId64
                       " bytes" UNTIL_STOPPED,
                       config->max_bytes);
}

struct context *context_ref(struct context *context)
{
    context->references++;
    return context;
}

void context_unref(struct context *context)
{
    if (!context || --context->references > 0)
        return;
    pthread_mutex_destroy(&context->lock);
    tiers_close(&context->tiers);
    hello_clear(&context->hello);
    free(context->notice);
    free(context->hello_text);
    free(context);
}

static void drop_oldest(struct contexts *contexts)
{
    struct context *oldest = contexts->by_hello;
    HASH_DEL(contexts->by_hello, oldest);
    context_unref(oldest);
}

struct context *contexts_get(struct contexts *contexts, const char *hello, size_t size,
                             struct kiln_error *error)
{
    if (size > MAX_HELLO_BYTES) {
        error_set(error, KILN_TOO_LARGE, "a hello has %d bytes at most", MAX_HELLO_BYTES);
        return NULL;
    }
    struct context *context = NULL;
    HASH_FIND(hh, contexts->by_hello, hello, size, context);
    if (context)
        return context_ref(context);

    struct hello settings;
    if (!hello_read(&settings, hello, size, error)) {
        hello_clear(&settings);
        return NULL;
    }
    if (HASH_COUNT(contexts->by_hello) == MAX_KEPT_CONTEXTS)
        drop_oldest(contexts);
    context = must_alloc(sizeof *context);
    *context = (struct context){
        .id = ++contexts->last_id,
        .hello = settings,
        .tiers = tiers_open(contexts->cache, &settings.bundles, contexts->remote),
        .is_foreign =
            settings.file_view && !text_equals(settings.file_view, hello_file_view().text),
        .notice = find_notice(&settings, contexts->config),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .references = 1,
        .hello_text = must_copy_bytes(hello, size),
    };
    HASH_ADD_KEYPTR(hh, contexts->by_hello, context->hello_text, size, context);
    return context_ref(context);
}

void contexts_clear(struct contexts *contexts)
{
    while (contexts->by_hello)
        drop_oldest(contexts);
}
