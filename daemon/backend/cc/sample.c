#include "daemon/backend/cc/sample.h"

#include "cache/keys/facts.h"
#include "templates/unit/unit.h"

static const char declarations[] =
    "#pragma clang diagnostic push\n"
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "struct kiln_pair { char c; long count; } kiln_data = {1, __COUNTER__};\n"
    "__attribute__((host, device, used)) float kiln_sum(float a) { return a * a + a; }\n";

static void find_pushed_names(const char *text, struct string_map *names)
{
    for (const char *at = text; (at = strstr(at, "push_macro"));) {
        at += strlen("push_macro");
        at += strspn(at, " (\\\"");
        AUTO_FREE char *name = must_copy_bytes(at, strspn(at, TEXT_NAME_CHARACTERS));
        if (text_is_identifier(name) && at[-1] == '"')
            map_set(names, name, NULL);
    }
}

/* The system's own headers pop all the macros that they push, so only the user's are searched. */
char *sample_write(const struct dependencies *dependencies)
{
    AUTO_MAP names = {0};
    MAP_FOR_EACH (fact, &dependencies->files) {
        AUTO_FREE char *path =
            fact_is_file(fact->value) ? place_locate(fact->key, dependencies->user_roots) : NULL;
        AUTO_FREE char *text = path ? file_read(path, UNIT_MAX_FILE_BYTES, NULL, NULL) : NULL;
        find_pushed_names(text ? text : "", &names);
    }
    struct buffer sample = {0};
    buffer_printf(&sample, "%s", declarations);
    MAP_FOR_EACH (name, &names) {
        AUTO_FREE char *check = must(text_replace("#undef NAME\n"
                                                  "#define NAME 1234567\n"
                                                  "#pragma pop_macro(\"NAME\")\n"
                                                  "#if NAME != 1234567\n"
                                                  "#error it leaves NAME pushed\n"
                                                  "#endif\n",
                                                  "NAME", name->key));
        buffer_printf(&sample, "%s", check);
    }
    /* Some warnings about the head come at the end of the file. */
    buffer_printf(&sample, "#pragma clang diagnostic pop\n");
    return buffer_finish(&sample);
}
