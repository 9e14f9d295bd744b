#include "daemon/compile/findings.h"

#include "cache/keys/facts.h"
#include "client/base/fields.h"
#include "client/base/file.h"
#include "client/base/memory.h"
#include "client/base/text.h"
#include "daemon/worker/order.h"

#include <string.h>

enum {
    MAX_TRACE_BYTES = 64 << 20
};

void findings_init(struct findings *findings, const json_t *user_roots, struct toolchain *toolchain)
{
    *findings =
        (struct findings){user_roots, toolchain, json_object(), json_object(), .complete = true};
}

void findings_clear(struct findings *findings)
{
    json_decref(findings->files);
    json_decref(findings->system);
}

/* Only a file that still has the stamp that the compiler saw has the contents that it read. */
static json_t *describe(const char *path, const struct stamp *seen, bool *tells_time)
{
    struct contents contents = {.stamp = *seen};
    if (seen->kind == STAMP_FILE)
        contents = contents_of_path(path);
    *tells_time = contents.tells_time;
    return stamp_equals(&contents.stamp, seen) ? facts_describe(&contents) : NULL;
}

static void add_fact(struct findings *findings, json_t *facts, const char *place, const char *path,
                     const struct stamp *seen)
{
    bool tells_time = false;
    json_auto_t *fact = describe(path, seen, &tells_time);
    const json_t *earlier = json_object_get(facts, place);
    if (tells_time && facts == findings->files)
        findings->names_clock = true;
    if ((earlier && !json_equal(earlier, fact)) || json_object_set(facts, place, fact) != 0)
        findings->complete = false;
}

static bool is_system_path(const char *path)
{
    return path_below(path, "/usr/include") || path_below(path, "/usr/local/include") ||
           strstr(path, "/lib/gcc/");
}

static void add_absolute(struct findings *findings, const char *path, const struct stamp *seen)
{
    const json_t *roots = toolchain_layout(findings->toolchain)->roots;
    const char *in_sdk = path_below(path, json_get_string(roots, "sdk"));
    if (is_system_path(path)) {
        add_fact(findings, findings->system, path, path, seen);
    } else if (in_sdk) {
        AUTO_FREE char *place = must_format("sdk%s", in_sdk);
        add_fact(findings, findings->system, place, path, seen);
    } else {
        add_fact(findings, findings->files, path, path, seen);
    }
}

/* Any other root is Kiln's own, and what it holds is among the inputs. */
static void add_in_root(struct findings *findings, const char *place, const struct stamp *seen)
{
    AUTO_FREE char *of_user = facts_locate(place, findings->user_roots);
    AUTO_FREE char *of_system = facts_locate(place, toolchain_layout(findings->toolchain)->roots);
    if (of_user)
        add_fact(findings, findings->files, place, of_user, seen);
    else if (of_system)
        add_fact(findings, findings->system, place, of_system, seen);
}

void findings_read_trace(struct findings *findings, const char *folder)
{
    AUTO_FREE char *trace_path = must_format("%s/" WORKER_TRACE_FILE, folder);
    size_t size = 0;
    AUTO_FREE char *trace = file_read(trace_path, MAX_TRACE_BYTES, &size, NULL);
    if (!trace)
        findings->complete = false;
    for (size_t offset = 0; trace && offset + sizeof(struct stamp) < size;) {
        struct stamp seen;
        memcpy(&seen, trace + offset, sizeof seen);
        const char *path = trace + offset + sizeof seen;
        const char *place = text_after(path, VIEW_PREFIX);
        if (text_equals(path, VIEW_CLOCK))
            findings->read_clock = true;
        else if (place && place[0] != '/')
            add_in_root(findings, place, &seen);
        else
            add_absolute(findings, path, &seen);
        offset += sizeof seen + strlen(path) + 1;
    }
}

bool findings_probe(struct findings *findings, const char *place)
{
    AUTO_FREE char *path = must(facts_locate(place, findings->user_roots));
    struct stamp stamp = stamp_of_path(path);
    add_fact(findings, findings->files, place, path, &stamp);
    return stamp.kind != STAMP_ABSENT;
}

/* clang asks for the time only to expand such a macro. Of NVRTC, only the text can tell. */
static bool rests_on_clock(const struct findings *findings)
{
    bool is_clang = text_equals(toolchain_layout(findings->toolchain)->compiler, "hiprtc");
    return is_clang ? findings->read_clock : findings->names_clock;
}

void findings_seal(struct findings *findings, struct entry *entry)
{
    entry->request = digest_of_json(entry->inputs);
    entry->toolchain = toolchain_digest(findings->toolchain);
    entry->files = json_incref(findings->files);
    entry->system = digest_of_json(findings->system);
    entry_seal(entry);
    findings->complete =
        findings->complete && !rests_on_clock(findings) && toolchain_is_intact(findings->toolchain);
}
