/* The drop-in is preloaded into programs that bring an OpenSSL or a libelf of their own, so it
 * links neither. It loads OpenSSL only once there is a block to compare. */
#include "client/hiprtc/sha256.h"

#include <dlfcn.h>
#include <elf.h>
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

/* Copies a part of the object, and fails if that does not lie within it. */
static bool read_part(void *part, size_t part_size, const char *object, size_t size, size_t offset)
{
    if (offset > size || part_size > size - offset)
        return false;
    memcpy(part, object + offset, part_size);
    return true;
}

bool sha256_of_code(const char *object, size_t size, struct short_text *hex,
                    struct kiln_error *error)
{
    AUTO_FREE char *loaded = malloc(size);
    if (!loaded)
        return error_no_memory(error);
    size_t loaded_size = 0;
    Elf64_Ehdr file = {0};
    read_part(&file, sizeof file, object, size, 0);
    for (size_t i = 0; i < file.e_shnum; i++) {
        Elf64_Shdr section = {0};
        read_part(&section, sizeof section, object, size, file.e_shoff + i * sizeof section);
        bool counts = (section.sh_flags & SHF_ALLOC) &&
                      (section.sh_type == SHT_PROGBITS || section.sh_type == SHT_NOTE);
        if (counts && section.sh_size <= size - loaded_size &&
            read_part(loaded + loaded_size, section.sh_size, object, size, section.sh_offset))
            loaded_size += section.sh_size;
    }
    return sha256_of_bytes(loaded, loaded_size, hex, error);
}
