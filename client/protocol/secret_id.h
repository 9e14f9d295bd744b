/* A secret's id tells one KILN_REMOTE_SECRET from another, so that a client and the daemon can
 * compare theirs without sending them. It is a checksum of only 32 bits, and proves nothing. */
#pragma once

struct secret_id {
    char text[12]; /* Empty if no secret is set. */
};

/* The id of a secret that cannot be read here, such as one in a pipe, starts with this mark and
 * stands for the file's name. No entry is ever fetched under such an id. */
#define SECRET_ID_UNREAD "?"

/* Returns such an id without opening the file. */
struct secret_id secret_id_of_file_name(const char *file);

/* Takes the values of KILN_REMOTE_SECRET and KILN_REMOTE_SECRET_FILE, which are NULL if they are
 * unset. The second function reads those variables itself. Both may wait for the disk. */
struct secret_id secret_id_of(const char *secret, const char *file);
struct secret_id secret_id_of_environment(void);
