/* What the daemon's unit tests stand on: a real cache in a temporary folder, and a ROCm of empty
 * files, which can be found and hashed but is never loaded. */
#pragma once

#include "client/base/base.h"
#include "daemon/backend/hiprtc/hiprtc.h"
#include "tests/unit.h"

struct fixture {
    char folder[32];
    struct config config;
    struct contexts contexts;
};

static inline void fixture_write(const struct fixture *fixture, const char *name, const char *text)
{
    AUTO_FREE char *path = must_format("%s/%s", fixture->folder, name);
    assert_true(file_write(path, text, strlen(text), NULL));
}

static inline struct fixture *fixture_new(void)
{
    struct fixture *fixture = must_alloc(sizeof *fixture);
    *fixture = (struct fixture){.folder = "/tmp/kiln-test-XXXXXX"};
    assert_non_null(mkdtemp(fixture->folder));
    fixture_write(fixture, "libhiprtc.so", "");
    fixture_write(fixture, "libamd_comgr.so", "");
    AUTO_FREE char *blocks = must_format("%s/state.json", fixture->folder);
    assert_true(block_files_find(&fixture->config.block_files, blocks, fixture->folder, NULL));
    fixture->contexts = (struct contexts){.config = &fixture->config,
                                          .cache = cache_open(fixture->folder, 1 << 20)};
    return fixture;
}

/* Lends the context of a client that has that ROCm. `more` is empty, or a comma and more fields. */
static inline struct context *fixture_context(struct fixture *fixture, const char *more)
{
    AUTO_FREE char *hello = must_format("{\"rocm\": \"%s\"%s}", fixture->folder, more);
    struct context *context = contexts_get(&fixture->contexts, hello, strlen(hello), NULL);
    assert_non_null(context);
    context_unref(context);
    return context;
}

static inline struct toolchain *fixture_toolchain(struct fixture *fixture)
{
    return must(toolchain_find(&toolchain_rocm, fixture_context(fixture, ""), NULL));
}

static inline void fixture_free(struct fixture *fixture)
{
    contexts_clear(&fixture->contexts);
    block_files_clear(&fixture->config.block_files);
    toolchain_free_all();
    cache_close(fixture->contexts.cache);
    file_remove_tree(fixture->folder);
    free(fixture);
}
