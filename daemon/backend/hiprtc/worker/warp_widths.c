#include "daemon/backend/hiprtc/worker/warp_widths.h"

#include "client/base/base.h"
#include "client/base/elf.h"
#include "daemon/backend/hiprtc/worker/control_flow.h"
#include "daemon/worker/protocol.h"

#include <fnmatch.h>

#define SECTION_NAME ".kiln.warp_widths"
#define NARROW_MASK                                                                             \
    "a 32-bit mask cannot name this GPU's 64 lanes in the hip dialect. Compile with --dialect " \
    "cuda for 32-lane warps, or widen the mask"

/* The shims have the same numbers. */
enum kind {
    NEEDS_64_LANES,
    MASK_OF_32_BITS,
    MASK_OF_LOWER_LANES,
    READS_LANES_16_TO_31,
    READS_LOWER_LANES,
    READS_UPPER_LANES,
};

static const char *const messages[] = {
    [NEEDS_64_LANES] = "this code counts on 64 lanes, but a warp has 32 in the cuda dialect. "
                       "Compile it with --dialect hip, or size it by warpSize",
    [MASK_OF_32_BITS] = NARROW_MASK,
    [MASK_OF_LOWER_LANES] = NARROW_MASK,
    [READS_LANES_16_TO_31] =
        "this mask is cut to 32 bits, but this GPU has 64 lanes in the hip dialect. "
        "Compile with --dialect cuda for 32-lane warps, or keep all 64 bits",
    [READS_LOWER_LANES] = WORKER_HALF_OF_BALLOT,
};

/* One record, as it lies in the section. */
struct record {
    uint64_t address; /* Of the call's code. */
    uint64_t file;    /* The address of the file's name. */
    uint64_t line;
    uint64_t kind;
};

struct check {
    const struct listing *listing;
    const json_t *order;
    struct answer *answer;
    struct record *records;
    size_t record_count;
};

/* The caller frees it. It is empty if the object loads nothing at that address. */
static char *read_string(const struct answer *answer, uint64_t address)
{
    struct elf_section section;
    for (size_t i = 0; elf_get_section(answer->data, answer->size, i, &section); i++) {
        uint64_t offset = address - section.header.sh_addr;
        if ((section.header.sh_flags & SHF_ALLOC) && offset < section.size)
            return must(strndup(section.data + offset, section.size - offset));
    }
    return must_copy("");
}

/* A place as the compiler's log would give it. __FILE__ leaves out the source's own folder. */
static char *describe_place(const struct check *check, const struct record *record)
{
    AUTO_FREE char *file = read_string(check->answer, record->file);
    const char *memory = json_get_string(json_object_get(check->order, "sealed"), "mem");
    AUTO_FREE char *in_memory = must_format("%s/%s", memory, file);
    const char *folder = file_is_regular(in_memory) ? VIEW_PREFIX "mem/" : VIEW_PREFIX "src/";
    return must_format("%s%s:%u:1: ", file[0] == '/' ? "" : folder, file, (unsigned)record->line);
}

static bool is_in(const struct record *record, const struct function *function)
{
    return record->address - function->address < function->size;
}

/* With NULL for `line_of`, the records of all lines count. */
static size_t count_records(const struct check *check, const struct function *function,
                            enum kind kind, const struct record *line_of)
{
    size_t count = 0;
    for (size_t i = 0; i < check->record_count; i++) {
        const struct record *record = &check->records[i];
        bool is_on_line =
            !line_of || (record->file == line_of->file && record->line == line_of->line);
        count += record->kind == kind && is_in(record, function) && is_on_line;
    }
    return count;
}

static bool lacks_upper_lanes(const struct check *check, const struct function *function,
                              const struct record *line_of)
{
    return count_records(check, function, READS_LANES_16_TO_31, line_of) +
               count_records(check, function, READS_LOWER_LANES, line_of) >
           count_records(check, function, READS_UPPER_LANES, line_of);
}

static bool is_trap(const struct record *record)
{
    return record->kind == NEEDS_64_LANES || record->kind == MASK_OF_32_BITS ||
           record->kind == MASK_OF_LOWER_LANES;
}

/* The first call in a function that mixes the widths, or NULL. */
static const struct record *find_fault(const struct check *check, const struct function *function)
{
    const json_t *kernel = answer_find_kernel(check->answer, function->symbol);
    bool has_upper_lanes = !kernel || json_integer_value(json_object_get(kernel, "max_block")) > 32;
    /* A source may take the two halves of a ballot from two calls. */
    bool cuts_a_mask = has_upper_lanes && lacks_upper_lanes(check, function, NULL);
    const struct record *trap = NULL;
    for (size_t i = 0; i < check->record_count; i++) {
        const struct record *record = &check->records[i];
        if (!is_in(record, function) || (record->kind == MASK_OF_LOWER_LANES && !has_upper_lanes))
            continue;
        bool reads_lower =
            record->kind == READS_LANES_16_TO_31 || record->kind == READS_LOWER_LANES;
        if (reads_lower && cuts_a_mask && lacks_upper_lanes(check, function, record))
            return record;
        if (is_trap(record) && !trap)
            trap = record;
    }
    return trap;
}

/* What sum<float, 64> and sum_wave64 have in common with sum<float, 32>, sum32 or sum. */
static char *name_without_width(const struct check *check, const struct function *function)
{
    static const char *const endings[] = {"32",   "64", "wave", "Wave", "warp",
                                          "Warp", "w",  "W",    "_"};
    const char *name = answer_name_function(check->answer, function->symbol);
    /* A function that is no kernel has only its symbol, in which the width is a template's
     * argument. */
    if (text_starts_with(name, "_Z"))
        return must(text_replace(name, "64", "32"));
    char *bare = must_copy_bytes(name, strcspn(name, "<"));
    /* The number in sum_f32 or gemm_128x64 is no width. */
    bool ends_in_width = fnmatch("*[!0-9fiux]@(32|64)", bare, FNM_EXTMATCH) == 0;
    for (size_t i = 0; ends_in_width && i < COUNT_OF(endings); i++) {
        if (text_ends_with(bare, endings[i]))
            bare[strlen(bare) - strlen(endings[i])] = '\0';
    }
    return bare;
}

/* The set of the names without a width of all functions that have no fault. */
static json_t *list_right_names(const struct check *check)
{
    json_t *names = json_object();
    for (size_t i = 0; i < check->listing->count; i++) {
        const struct function *function = &check->listing->functions[i];
        AUTO_FREE char *name = name_without_width(check, function);
        if (!find_fault(check, function))
            json_object_set_new(names, name, json_true());
    }
    return names;
}

/* Returns false if the function is a kernel that must not be launched. */
static bool report(const struct check *check, const struct function *function,
                   const struct record *fault, const json_t *right_names)
{
    AUTO_FREE char *place = describe_place(check, fault);
    const char *name = answer_name_function(check->answer, function->symbol);
    const char *message = messages[fault->kind];
    bool is_kernel = answer_find_kernel(check->answer, function->symbol) != NULL;
    AUTO_FREE char *bare_name = name_without_width(check, function);
    bool has_twin = fault->kind != READS_LOWER_LANES && json_object_get(right_names, bare_name);
    if (is_trap(fault) &&
        (control_flow_completes_a_shuffle(function) || (has_twin && !is_kernel))) {
        answer_add_log(check->answer, "%swarning: '%s' traps if it comes here, since %s", place,
                       name, message);
        return true;
    }
    if (has_twin && is_kernel)
        answer_add_log(check->answer, "%swarning: '%s' is left out, since %s", place, name,
                       message);
    else
        answer_add_error(check->answer, place, "two warp widths: %s", message);
    return false;
}

/* Takes a set of symbols from the answer's kernels, and from its name expressions. */
static void leave_out(struct answer *answer, const json_t *symbols)
{
    json_t *kernels = json_object_get(answer->fields, "kernels");
    for (size_t i = json_array_size(kernels); i-- > 0;) {
        if (json_object_get(symbols, json_get_string(json_array_get(kernels, i), "symbol")))
            json_array_remove(kernels, i);
    }
    json_t *names = json_object_get(answer->fields, "names");
    const char *expression = NULL;
    json_t *symbol = NULL;
    void *next = NULL;
    json_object_foreach_safe (names, next, expression, symbol) {
        if (json_object_get(symbols, json_string_value(symbol)))
            json_object_del(names, expression);
    }
}

void warp_widths_check(const struct listing *listing, const json_t *order, struct answer *answer)
{
    struct elf_section section;
    if (!elf_find_named_section(answer->data, answer->size, SECTION_NAME, &section))
        return;
    AUTO_FREE struct record *records = (struct record *)must_copy_bytes(section.data, section.size);
    struct check check = {listing, order, answer, records, section.size / sizeof *records};
    json_auto_t *right_names = list_right_names(&check);
    json_auto_t *left_out = json_object();
    for (size_t i = 0; i < listing->count; i++) {
        const struct function *function = &listing->functions[i];
        const struct record *fault = find_fault(&check, function);
        if (fault && !report(&check, function, fault, right_names))
            json_object_set_new(left_out, function->symbol, json_true());
    }
    leave_out(answer, left_out);
}
