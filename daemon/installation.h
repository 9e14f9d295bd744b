/* The files of Kiln itself, which may be replaced while it runs. Calls block. */
#ifndef KILN_DAEMON_INSTALLATION_H
#define KILN_DAEMON_INSTALLATION_H

#include "client/base/stamp.h"

struct installation {
    struct stamp daemon;
    struct stamp worker;
};

struct installation installation_look(void);
bool installation_is_unchanged(const struct installation *before);

#endif
