/* The drop-in is preloaded into programs that bring an OpenSSL or a libelf of their own, so it
 * links neither. It loads OpenSSL only once there is a block to compare. */
#include "client/hiprtc/sha256.h"

#include "client/protocol/code_sections.h"

#include <dlfcn.h>
#include <openssl/opensslv.h>
#include <openssl/sha.h>

#define LIBCRYPTO "libcrypto.so." OPENSSL_MSTR(OPENSSL_SHLIB_VERSION)

bool sha256_of_bytes(const void *data, size_t size, struct short_text *hex,
                     struct kiln_error *error)
{
    void *library = dlopen(LIBCRYPTO, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return error_set(error, KILN_IO_ERROR, "cannot look for a block: %s", dlerror());
    __typeof__(SHA256) *hash = dlsym(library, "SHA256");
    unsigned char digest[SHA256_DIGEST_LENGTH];
    bool is_hashed = hash && hash(data, size, digest);
    dlclose(library);
    for (size_t i = 0; is_hashed && i < sizeof digest; i++)
        snprintf(hex->text + 2 * i, 3, "%02x", digest[i]);
    return is_hashed ||
           error_set(error, KILN_IO_ERROR, "cannot look for a block: " LIBCRYPTO " has no SHA-256");
}

static void write_section(void *stream, const void *bytes, size_t size)
{
    fwrite(bytes, 1, size, stream);
}

bool sha256_of_code(const char *object, size_t size, struct short_text *hex,
                    struct kiln_error *error)
{
    AUTO_FREE char *sections = NULL;
    size_t sections_size = 0;
    FILE *stream = open_memstream(&sections, &sections_size);
    if (!stream)
        return error_no_memory(error);
    code_sections_visit(object, size, write_section, stream);
    bool is_whole = !ferror(stream);
    if (fclose(stream) != 0 || !is_whole)
        return error_no_memory(error);
    return sha256_of_bytes(sections, sections_size, hex, error);
}
