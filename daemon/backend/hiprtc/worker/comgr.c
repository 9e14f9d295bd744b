#include "daemon/backend/hiprtc/worker/comgr.h"

#include "client/base/base.h"
#include "daemon/backend/hiprtc/worker/disassembly.h"
#include "daemon/worker/compiler.h"
#include "daemon/worker/grid_sync.h"
#include "daemon/worker/library.h"

/* Every function returns 0 on success. Data and metadata nodes are both 64-bit handles. */
typedef uint64_t handle;

enum { KIND_EXECUTABLE = 0x8, KIND_BYTES = 0x9 };

static struct {
    int (*get_isa_count)(size_t *count);
    int (*get_isa_name)(size_t index, const char **name);
    int (*create_data)(int kind, handle *data);
    int (*set_data)(handle data, size_t size, const char *bytes);
    int (*get_data)(handle data, size_t *size, char *bytes);
    int (*release_data)(handle data);
    int (*demangle_symbol_name)(handle mangled, handle *demangled);
    int (*get_data_metadata)(handle data, handle *node);
    int (*metadata_lookup)(handle node, const char *key, handle *value);
    int (*get_metadata_string)(handle node, size_t *size, char *text);
    int (*get_metadata_list_size)(handle node, size_t *size);
    int (*index_list_metadata)(handle node, size_t index, handle *value);
    int (*destroy_metadata)(handle node);
} comgr;

bool comgr_load(const char *path, struct kiln_error *error)
{
    static const struct library_symbol symbols[] = {
        {"amd_comgr_get_isa_count", &comgr.get_isa_count},
        {"amd_comgr_get_isa_name", &comgr.get_isa_name},
        {"amd_comgr_create_data", &comgr.create_data},
        {"amd_comgr_set_data", &comgr.set_data},
        {"amd_comgr_get_data", &comgr.get_data},
        {"amd_comgr_release_data", &comgr.release_data},
        {"amd_comgr_demangle_symbol_name", &comgr.demangle_symbol_name},
        {"amd_comgr_get_data_metadata", &comgr.get_data_metadata},
        {"amd_comgr_metadata_lookup", &comgr.metadata_lookup},
        {"amd_comgr_get_metadata_string", &comgr.get_metadata_string},
        {"amd_comgr_get_metadata_list_size", &comgr.get_metadata_list_size},
        {"amd_comgr_index_list_metadata", &comgr.index_list_metadata},
        {"amd_comgr_destroy_metadata", &comgr.destroy_metadata},
    };
    return library_load(path, symbols, COUNT_OF(symbols), error) && disassembly_load(path, error);
}

json_t *comgr_processors(void)
{
    json_t *processors = json_array();
    size_t count = 0;
    comgr.get_isa_count(&count);
    for (size_t i = 0; i < count; i++) {
        const char *isa = "";
        comgr.get_isa_name(i, &isa);
        json_array_append_new(processors, json_string(text_after(isa, "amdgcn-amd-amdhsa--")));
    }
    return processors;
}

/* comgr hands text out in two calls: one for its size, one for its bytes. */
static char *fetch_text(int (*get)(handle, size_t *, char *), handle from)
{
    size_t size = 0;
    bool sized = get(from, &size, NULL) == 0;
    char *text = must_alloc(size + 1);
    if (sized)
        get(from, &size, text);
    return text;
}

/* Empty if the field is absent. */
static char *text_field(handle node, const char *key)
{
    handle field = 0;
    if (comgr.metadata_lookup(node, key, &field) != 0)
        return must_copy("");
    char *text = fetch_text(comgr.get_metadata_string, field);
    comgr.destroy_metadata(field);
    return text;
}

static json_t *integer_field(handle node, const char *key)
{
    AUTO_FREE char *text = text_field(node, key);
    return json_integer(strtoll(text, NULL, 10));
}

/* What `read` makes of each item, but for those where it returns NULL. */
static json_t *list_field(handle node, const char *key, json_t *(*read)(handle item))
{
    json_t *items = json_array();
    handle list = 0;
    if (comgr.metadata_lookup(node, key, &list) != 0)
        return items;
    size_t count = 0;
    comgr.get_metadata_list_size(list, &count);
    handle item = 0;
    for (size_t i = 0; i < count && comgr.index_list_metadata(list, i, &item) == 0; i++) {
        json_array_append_new(items, read(item));
        comgr.destroy_metadata(item);
    }
    comgr.destroy_metadata(list);
    return items;
}

static json_t *read_argument(handle node)
{
    AUTO_FREE char *kind = text_field(node, ".value_kind");
    if (text_starts_with(kind, "hidden_"))
        return NULL;
    return json_pack("{s:o, s:o, s:s}", "offset", integer_field(node, ".offset"), "size",
                     integer_field(node, ".size"), "kind",
                     text_equals(kind, "by_value") ? "value" : "pointer");
}

static json_t *read_hidden_kind(handle node)
{
    AUTO_FREE char *kind = text_field(node, ".value_kind");
    return text_starts_with(kind, "hidden_") ? json_string(kind) : NULL;
}

static char *demangle(const char *symbol)
{
    handle mangled = 0;
    handle demangled = 0;
    if (!text_starts_with(symbol, "_Z") || comgr.create_data(KIND_BYTES, &mangled) != 0)
        return must_copy(symbol);
    bool done = comgr.set_data(mangled, strlen(symbol), symbol) == 0 &&
                comgr.demangle_symbol_name(mangled, &demangled) == 0;
    char *name = done ? fetch_text(comgr.get_data, demangled) : must_copy(symbol);
    if (done)
        comgr.release_data(demangled);
    comgr.release_data(mangled);
    return name;
}

static json_t *read_kernel(handle node)
{
    static const struct {
        const char *field;
        const char *key;
    } figures[] = {
        {"vgprs", ".vgpr_count"},
        {"sgprs", ".sgpr_count"},
        {"vgpr_spills", ".vgpr_spill_count"},
        {"sgpr_spills", ".sgpr_spill_count"},
        {"lds_bytes", ".group_segment_fixed_size"},
        {"scratch_bytes", ".private_segment_fixed_size"},
        {"wave_size", ".wavefront_size"},
        {"max_block", ".max_flat_workgroup_size"},
    };
    json_t *kernel = json_object();
    AUTO_FREE char *symbol = text_field(node, ".name");
    AUTO_FREE char *demangled = demangle(symbol);
    kernel_set_names(kernel, symbol, demangled);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(kernel, figures[i].field, integer_field(node, figures[i].key));
    json_object_set_new(kernel, "args", list_field(node, ".args", read_argument));
    json_object_set_new(kernel, "hidden_args", list_field(node, ".args", read_hidden_kind));
    return kernel;
}

json_t *comgr_read_kernels(const char *object, size_t size)
{
    handle data = 0;
    handle metadata = 0;
    json_t *kernels = NULL;
    if (comgr.create_data(KIND_EXECUTABLE, &data) != 0)
        return NULL;
    if (comgr.set_data(data, size, object) == 0 && comgr.get_data_metadata(data, &metadata) == 0) {
        kernels = list_field(metadata, "amdhsa.kernels", read_kernel);
        grid_sync_find_in_code_object(kernels, object, size);
        comgr.destroy_metadata(metadata);
    }
    comgr.release_data(data);
    return kernels;
}
