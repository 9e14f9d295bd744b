#include "daemon/runtime/config.h"

#include "client/base/paths.h"
#include "client/protocol/hello.h"

#define GIB (INT64_C(1) << 30)

enum { MAX_WORKERS = 256, USUAL_WORKER_BYTES = 400 << 20, BACKGROUND_IDLE_SECONDS = 600 };

static bool read_count(const char *name, int min, int max, int64_t *value, struct kiln_error *error)
{
    return variable_read_integer(name, "a whole number", min, max, value, error);
}

/* There is one worker more than there are cores, which background work leaves free for a request
 * that someone is waiting for. */
static int64_t default_workers(const struct machine *machine)
{
    int64_t affordable = machine->memory_bytes / 2 / USUAL_WORKER_BYTES;
    return MAX(1, MIN(MIN(machine->cores + 1, affordable), MAX_WORKERS));
}

bool config_load(struct config *config, const char *folder, const char *socket, bool background,
                 struct kiln_error *error)
{
    struct machine machine = machine_measure("");
    *config = (struct config){
        .cache_folder = paths_cache_folder(folder ? folder : variable_get("KILN_DIR"), NULL, error),
        .max_bytes = 10 * GIB,
        .workers = default_workers(&machine),
        .worker_bytes = MIN(8 * GIB, machine.memory_bytes / 2),
        .idle_seconds = background ? BACKGROUND_IDLE_SECONDS : 0,
        .use_pch = true,
        .s3_server = hello_s3_server(),
        .starter = getppid(),
        .background = background,
    };
    remote_options_load(&config->remote);
    const char *secret = config->remote.secret;
    config->secret_id = secret ? secret_id_of(secret, NULL) : secret_id_of_environment();
    config->secret_file_id = secret_id_of_file_name(variable_get("KILN_REMOTE_SECRET_FILE"));
    if (!config->cache_folder)
        return false;
    config->socket =
        paths_socket(socket ? socket : variable_get("KILN_SOCKET"), config->cache_folder, error);
    return config->socket &&
           block_files_find(&config->block_files, variable_get("KILN_BLOCKS"), config->cache_folder,
                            error) &&
           variable_read_bytes("KILN_MAX_SIZE", &config->max_bytes, error) &&
           variable_read_bytes("KILN_WORKER_MEMORY", &config->worker_bytes, error) &&
           read_count("KILN_WORKERS", 1, MAX_WORKERS, &config->workers, error) &&
           read_count("KILN_IDLE_SECONDS", 0, INT32_MAX, &config->idle_seconds, error) &&
           variable_read_boolean("KILN_PCH", &config->use_pch, error);
}

void config_clear(struct config *config)
{
    free(config->cache_folder);
    free(config->socket);
    free(config->s3_server);
    block_files_clear(&config->block_files);
    remote_options_clear(&config->remote);
    *config = (struct config){0};
}
