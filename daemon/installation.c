#include "daemon/installation.h"

#include "client/base/memory.h"
#include "client/paths.h"

static struct stamp look_at(const char *relative)
{
    AUTO_FREE char *path = must(paths_installed(relative));
    struct stamp stamp = stamp_of_path(path);
    stamp.changed_ns = 0; /* Package managers make hard links, which changes only this. */
    return stamp;
}

struct installation installation_look(void)
{
    return (struct installation){look_at("bin/kilnd"), look_at("libexec/kiln/kiln-worker")};
}

bool installation_is_unchanged(const struct installation *before)
{
    struct installation now = installation_look();
    return stamp_equals(&now.daemon, &before->daemon) && stamp_equals(&now.worker, &before->worker);
}
