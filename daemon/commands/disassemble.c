/* The command that has a worker read an entry's code. */
#include "client/base/base.h"
#include "daemon/commands/commands.h"
#include "daemon/compile/request_key.h"
#include "daemon/runtime/context.h"

#include <openssl/crypto.h>

static char *encode_hex(struct blob code)
{
    size_t size = 2 * code.size + 1;
    char *hex = must_alloc(size);
    OPENSSL_buf2hexstr_ex(hex, size, NULL, (const unsigned char *)code.data, code.size, '\0');
    return hex;
}

static bool check_readable(const struct entry *entry, struct kiln_error *error)
{
    struct digest_hex key = digest_to_hex(&entry->key);
    if (entry_code(entry).size == 0)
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
    call->toolchain =
        toolchain_find(backend_find(VENDOR_AMD, NULL)->toolchain, call->context, &call->error);
    if (!call->toolchain)
        return;
    json_object_set_new(call->answer, "key", digest_to_json(&entry->key));
    json_object_set_new(call->answer, "arch", json_string(entry->target.id));
    json_object_set_new(call->answer, "kernels",
                        codec_write(&kernel_list_codec, &entry->report.kernels));
    call->request = (struct worker_request){WORKER_DISASSEMBLE, must_copy(entry->target.id),
                                            .object = encode_hex(entry_code(entry))};
}

static void disassemble(struct call *call)
{
    const char *prefix = call_key_prefix(call);
    struct readers readers = {0};
    struct entry_copy copy = {0};
    struct digest key;
    if (prefix && call_open_readers(call, &readers) &&
        readers_resolve(&readers, NULL, prefix, &key, &call->error) &&
        readers_load(&readers, &key, &copy, &call->error))
        put_question(call, copy.entry);
    entry_copy_clear(&copy);
    readers_clear(&readers);
}

const struct daemon_command daemon_disassemble = {"disassemble", disassemble, NULL};
