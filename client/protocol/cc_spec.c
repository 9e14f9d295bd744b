#include "client/protocol/cc_spec.h"

#include "client/base/base.h"

#include <ctype.h>

#define FIELD(NAME) OPTIONAL(struct cc_spec, NAME)
const struct codec cc_spec_codec =
    STRUCT_CODEC(struct cc_spec, FIELD(command), FIELD(link), FIELD(environment),
                 FIELD(library_path), FIELD(shims), FIELD(gpus));

bool cc_runs_frontend(const char *second_word)
{
    return text_equals(second_word, "-cc1");
}

bool cc_is_whole_pass(const struct strings *command)
{
    return command->count >= 5 && cc_runs_frontend(command->items[1]) &&
           text_equals(command->items[command->count - 2], "hip") &&
           strings_contain(command, "-emit-obj");
}

char *cc_paths_pack(const struct strings *paths)
{
    struct buffer text = {0};
    const char *last = "";
    STRINGS_FOR_EACH (path, paths) {
        size_t shared = 0;
        while (path[shared] && path[shared] == last[shared] && isascii(path[shared]))
            shared++;
        buffer_printf(&text, "%zu %s\n", shared, path + shared);
        last = path;
    }
    return buffer_finish(&text);
}

struct strings cc_paths_unpack(const char *text)
{
    struct strings paths = {0};
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        char *space = NULL;
        int shared = (int)strtol(text, &space, 10);
        const char *last = paths.count > 0 ? paths.items[paths.count - 1] : "";
        if (space < end)
            strings_addf(&paths, "%.*s%.*s", shared, last, (int)(end - space - 1), space + 1);
    }
    return paths;
}

bool cc_variable_steers_clang(const char *variable)
{
    static const char *const starts[] = {
        "PATH=",
        "CPATH=",
        "C_INCLUDE_PATH=",
        "CPLUS_INCLUDE_PATH=",
        "LIBRARY_PATH=",
        "COMPILER_PATH=",
        "SOURCE_DATE_EPOCH=",
        "RC_DEBUG_",
        "CCC_",
        "CC_",
        "CLANG_",
        "LLVM_",
        "ROCM_",
        "HIP_",
        "AMDGPU_",
        "DEVICE_LIB_PATH=",
    };
    /* Each rank has its own value of this one, which only the runtime reads. */
    if (text_starts_with(variable, "HIP_VISIBLE_DEVICES="))
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (text_starts_with(variable, starts[i]))
            return true;
    }
    return false;
}
