#include "client/protocol/secret_id.h"

#include "client/base/base.h"

enum { MAX_SECRET_BYTES = 64 << 10 };

static struct secret_id make_id(const char *mark, const char *text)
{
    struct secret_id id;
    unsigned checksum = 0;
    if (text)
        HASH_FNV(text, strlen(text), checksum);
    snprintf(id.text, sizeof id.text, "%s%08x", mark, checksum);
    return id;
}

struct secret_id secret_id_of_file_name(const char *file)
{
    return make_id(SECRET_ID_UNREAD, file);
}

struct secret_id secret_id_of(const char *secret, const char *file)
{
    if (!secret && !file)
        return (struct secret_id){""};
    /* A pipe is left unread, since only the daemon may take the secret out of it. */
    AUTO_FREE char *in_file =
        file && file_is_regular(file) ? file_read(file, MAX_SECRET_BYTES, NULL, NULL) : NULL;
    if (file && *file && !in_file)
        return secret_id_of_file_name(file);
    const char *text = text_skip_bom(in_file ? in_file : secret ? secret : "");
    AUTO_FREE char *trimmed = text_trim(text, strlen(text));
    return make_id("", trimmed);
}

struct secret_id secret_id_of_environment(void)
{
    return secret_id_of(getenv("KILN_REMOTE_SECRET"), getenv("KILN_REMOTE_SECRET_FILE"));
}
