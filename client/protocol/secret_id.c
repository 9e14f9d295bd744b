#include "client/protocol/secret_id.h"

#include "client/base/base.h"

enum { MAX_SECRET_BYTES = 64 << 10 };

struct secret_id secret_id_of(const char *secret, const char *file)
{
    struct secret_id id = {""};
    if (!secret && !file)
        return id;
    /* A pipe is left unread, since only the daemon may take the secret out of it. */
    AUTO_FREE char *in_file =
        file && file_is_regular(file) ? file_read(file, MAX_SECRET_BYTES, NULL, NULL) : NULL;
    if (file && *file && !in_file)
        return (struct secret_id){SECRET_ID_UNKNOWN};
    const char *text = text_skip_bom(in_file ? in_file : secret ? secret : "");
    AUTO_FREE char *trimmed = text_trim(text, strlen(text));
    unsigned checksum = 0;
    if (trimmed)
        HASH_FNV(trimmed, strlen(trimmed), checksum);
    snprintf(id.text, sizeof id.text, "%08x", checksum);
    return id;
}

struct secret_id secret_id_of_environment(void)
{
    return secret_id_of(getenv("KILN_REMOTE_SECRET"), getenv("KILN_REMOTE_SECRET_FILE"));
}
