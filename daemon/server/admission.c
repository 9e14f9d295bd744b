#include "daemon/server/admission.h"

#include "client/connection/dial.h"
#include "daemon/runtime/priority.h"

static bool check_files(const struct context *context, const struct config *config,
                        struct kiln_error *why)
{
    const struct hello *hello = &context->hello;
    if (!context_shares_cache(context, config))
        return error_set(why, KILN_BAD_SPEC,
                         "KILN_DIR is %s, but the daemon at KILN_SOCKET serves %s%s; unset one of "
                         "the two",
                         hello->dir, config->cache_folder,
                         context->is_foreign ? " in another container" : "");
    return !map_find(&hello->folder_ids, "blocks") || context_shares_blocks(context) ||
           error_set(why, KILN_FORBIDDEN,
                     "the daemon cannot see this client's blocks in %s (another container?); set "
                     "KILN_BLOCKS to a file that both see at one path",
                     hello->blocks ? hello->blocks : "its file");
}

/* Returns the variable in which the client's remote differs from the daemon's, or NULL. With
 * `is_exact`, a setting that the client lacks counts as switched off. */
static const char *compare_remotes(const struct context *context, const struct config *config,
                                   bool is_exact)
{
    const struct hello *hello = &context->hello;
    const char *secret = config->secret_id.text;
    if (hello->remote && !text_equals(hello->remote, config->remote.public_url))
        return "KILN_REMOTE";
    if (!context->uses_remote)
        return NULL;
    if (hello->remote && text_starts_with(hello->remote, "s3:") && (hello->s3_server || is_exact) &&
        !text_equals(hello->s3_server, config->s3_server))
        return "AWS_ENDPOINT_URL or AWS_REGION";
    bool has_secret = hello->remote_signed || hello->remote_secret_id;
    if ((has_secret && !*secret) || (!has_secret && *secret && is_exact) ||
        (hello->remote_secret_id && !text_equals(hello->remote_secret_id, secret) &&
         !text_equals(hello->remote_secret_id, config->secret_file_id.text)))
        return "KILN_REMOTE_SECRET";
    if ((hello->has_remote_read_only || is_exact) && remote_options_are_usable(&config->remote) &&
        hello->remote_read_only != config->remote.read_only)
        return "KILN_REMOTE_READ_ONLY";
    return NULL;
}

enum admission admission_decide(const struct context *context, const struct config *config, int fd,
                                bool is_remote_in_use, struct kiln_error *why)
{
    if (!check_files(context, config, why))
        return ADMISSION_REFUSED;

    /* The client that started this daemon would only start another just like it. A block that
     * could not be saved would end with the daemon. */
    pid_t peer = dial_peer_pid(fd);
    bool can_restart = config->background && context->hello.autostart && !context->is_foreign;
    bool may_hand_over = can_restart && peer != config->starter && !block_state_has_unsaved();
    const char *difference = compare_remotes(context, config, can_restart);
    if (difference && may_hand_over && !is_remote_in_use) {
        error_set(why, KILN_BUSY, "for a client with another %s", difference);
        return ADMISSION_HANDS_OVER;
    }
    if (difference) {
        const char *remote = config->remote.public_url;
        error_set(why, KILN_BAD_SPEC,
                  "%s is not that of the running daemon, which uses %s%s; set it as the daemon "
                  "has it, run 'kiln stop', or use a KILN_DIR of your own",
                  difference, remote ? remote : "no remote",
                  is_remote_in_use ? " for other clients" : "");
        return ADMISSION_REFUSED;
    }
    if (may_hand_over && (context->uses_remote || !is_remote_in_use) && priority_is_below(peer)) {
        error_set(why, KILN_BUSY, "for a client with a higher priority or limits");
        return ADMISSION_HANDS_OVER;
    }
    return ADMISSION_GRANTED;
}
