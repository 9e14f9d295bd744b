/* The command that has a worker disassemble an entry's code. */
#include "daemon/commands/commands.h"
#include "daemon/compile/request_key.h"

#include <openssl/crypto.h>

static char *encode_hex(struct blob code)
{
    size_t size = 2 * code.size + 1;
    char *hex = must_alloc(size);
    OPENSSL_buf2hexstr_ex(hex, size, NULL, (const unsigned char *)code.data, code.size, '\0');
    return hex;
}

static bool prepare_request(struct call *call, const struct entry *entry)
{
    struct digest_hex key = digest_to_hex(&entry->key);
    const struct backend *backend = backend_find(entry->target.arch->vendor, NULL);
    if (entry_code(entry).size == 0)
        return error_set(&call->error, KILN_NO_KERNEL,
                         "that entry holds no code; see 'kiln show %.12s'", key.text);
    if (entry->target.arch->vendor == VENDOR_CPU)
        return error_set(&call->error, KILN_NO_KERNEL,
                         "that entry is a source's host code; 'kiln show %.12s -o host.o' writes "
                         "it for objdump",
                         key.text);
    if (!backend || !backend->disassembles)
        return error_set(
            &call->error, KILN_NO_TOOLCHAIN,
            "Kiln disassembles only AMD's code; 'kiln show %.12s -o k.cubin' writes this "
            "object for nvdisasm",
            key.text);
    call->toolchain = toolchain_find(backend->toolchain, call->context, &call->error);
    if (!call->toolchain)
        return false;
    json_object_set_new(call->answer, "key", digest_to_json(&entry->key));
    json_object_set_new(call->answer, "arch", json_string(entry->target.id));
    json_object_set_new(call->answer, "kernels",
                        codec_write(&kernel_list_codec, &entry->report.kernels));
    call->request = (struct worker_request){WORKER_DISASSEMBLE, must_copy(entry->target.id),
                                            .object = encode_hex(entry_code(entry))};
    return true;
}

static void disassemble(struct call *call)
{
    const char *prefix = call_key_prefix(call);
    AUTO_READERS readers = {0};
    AUTO_ENTRY_COPY copy = {0};
    struct digest key;
    if (prefix && call_open_readers(call, &readers) &&
        readers_resolve(&readers, NULL, prefix, &key, &call->error) &&
        readers_load(&readers, &key, &copy, &call->error))
        prepare_request(call, copy.entry);
}

const struct daemon_command daemon_disassemble = {"disassemble", .work = disassemble};
