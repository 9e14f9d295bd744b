/* The command that has a worker read an entry's code. */
#include "client/base/fields.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "client/error.h"
#include "daemon/commands/browse.h"
#include "daemon/context.h"

#include <openssl/crypto.h>

static json_t *encode_hex(const struct blob *code)
{
    size_t size = 2 * code->size + 1;
    AUTO_FREE char *hex = must_alloc(size);
    OPENSSL_buf2hexstr_ex(hex, size, NULL, (const unsigned char *)code->data, code->size, '\0');
    return json_string(hex);
}

static bool check_readable(const struct entry *entry, struct kiln_error *error)
{
    struct digest_hex key = digest_to_hex(&entry->key);
    if (entry->code.size == 0)
        return error_set(error, KILN_NO_KERNEL, "that entry holds no code; see 'kiln show %.12s'",
                         key.text);
    return entry->target.arch->vendor == VENDOR_AMD ||
           error_set(error, KILN_NO_TOOLCHAIN,
                     "Kiln disassembles only AMD's code; 'kiln show %.12s -o k.cubin' writes this "
                     "object for nvdisasm",
                     key.text);
}

static void put_question(struct call *call, const struct entry *entry)
{
    if (!check_readable(entry, &call->error))
        return;
    call->toolchain = context_toolchain(call->ticket.context, VENDOR_AMD, &call->error);
    if (!call->toolchain)
        return;
    json_object_set_new(call->answer, "key", digest_to_json(&entry->key));
    json_object_set_new(call->answer, "arch", json_string(entry->target.id));
    json_object_set(call->answer, "kernels", json_object_get(entry->report, "kernels"));
    call->order = json_pack("{s:s, s:s, s:o}", "op", "disassemble", "arch", entry->target.id,
                            "object", encode_hex(&entry->code));
}

static void disassemble(struct call *call)
{
    const char *prefix = browse_prefix(call);
    struct shelves shelves = {0};
    struct parcel parcel = {0};
    struct digest key;
    if (prefix && browse_open(call, &shelves) &&
        shelves_resolve(&shelves, NULL, prefix, &key, &call->error) &&
        shelves_load(&shelves, &key, &parcel, &call->error))
        put_question(call, parcel.entry);
    parcel_clear(&parcel);
    shelves_clear(&shelves);
}

const struct daemon_command daemon_disassemble = {"disassemble", disassemble, NULL};
