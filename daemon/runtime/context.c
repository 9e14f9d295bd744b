#include "daemon/runtime/context.h"

#include "daemon/runtime/notices.h"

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
    block_state_free(context->blocks);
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

static bool sees_same_folder(const struct hello *hello, const char *field, const char *folder)
{
    return text_equals(map_get(&hello->folder_ids, field), hello_folder_id(folder).text);
}

bool context_shares_cache(const struct context *context, const struct config *config)
{
    const struct hello *hello = &context->hello;
    if (!hello->dir || sees_same_folder(hello, "dir", config->cache_folder))
        return true;
    bool has_own_folder = context->is_foreign && map_find(&hello->folder_ids, "dir");
    return text_equals(hello->dir, config->cache_folder) && !has_own_folder;
}

bool context_shares_blocks(const struct context *context)
{
    const struct hello *hello = &context->hello;
    AUTO_FREE char *folder = hello->blocks ? must(path_parent(hello->blocks)) : NULL;
    return folder && (!context->is_foreign || sees_same_folder(hello, "blocks", folder));
}

/* Whoever runs a daemon in the foreground chooses its blocks for all its clients. A daemon in the
 * background has only the settings of the client that came first. */
static struct block_state *open_blocks(const struct context *context, const struct config *config)
{
    const struct block_files *daemons = &config->block_files;
    const char *own = context_shares_blocks(context) ? context->hello.blocks : daemons->own;
    return block_state_new(own, daemons->in_cache, config->background ? NULL : daemons->own);
}

/* The same goes for the remote. A client that names another is not admitted at all. */
static void open_tiers(struct context *context, const struct contexts *contexts)
{
    const struct config *config = contexts->config;
    const struct hello *hello = &context->hello;
    context->uses_remote = config->remote.public_url && (hello->remote || !config->background);
    context->tiers = tiers_open(contexts->cache, &hello->bundles,
                                context->uses_remote ? contexts->remote : NULL);
    if (context->uses_remote)
        context->tiers.secret = config->secret_id;
    else if (hello->remote_signed || hello->remote_secret_id)
        snprintf(context->tiers.secret.text, sizeof context->tiers.secret.text, "%s",
                 hello->remote_secret_id ? hello->remote_secret_id : SECRET_ID_UNREAD);
}

/* Takes the hello over. */
static struct context *context_new(struct contexts *contexts, const struct hello *hello)
{
    struct context *context = must_alloc(sizeof *context);
    *context = (struct context){
        .id = ++contexts->last_id,
        .hello = *hello,
        .is_foreign = hello->file_view && !text_equals(hello->file_view, hello_file_view().text),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .references = 1,
    };
    open_tiers(context, contexts);
    context->blocks = open_blocks(context, contexts->config);
    context->notice = notices_of_context(context, contexts->config);
    return context;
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
    context = context_new(contexts, &settings);
    context->hello_text = must_copy_bytes(hello, size);
    HASH_ADD_KEYPTR(hh, contexts->by_hello, context->hello_text, size, context);
    return context_ref(context);
}

void contexts_clear(struct contexts *contexts)
{
    while (contexts->by_hello)
        drop_oldest(contexts);
}
