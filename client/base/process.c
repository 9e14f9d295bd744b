#include "client/base/process.h"

#include "client/base/base.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

char *process_read(const struct strings *command, char *const *variables, int fd, size_t *size)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], fd);
    pid_t pid = 0;
    int status = posix_spawn(&pid, command->items[0], &actions, NULL, command->items, variables);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    struct buffer output = {0};
    bool is_read = file_read_to_end(ends[0], SIZE_MAX, &output.text, &output.size);
    close(ends[0]);
    if (status != 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid || status != 0 ||
        !is_read) {
        free(output.text);
        return NULL;
    }
    if (size)
        *size = output.size;
    return output.text;
}
