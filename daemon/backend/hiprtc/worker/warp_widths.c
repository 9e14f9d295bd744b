/* Reports the calls that mix two warp widths, which <kiln/compat/warp_widths.h> records. */
#include "daemon/backend/hiprtc/worker/checks.h"

#define SECTION_NAME ".kiln.warp_widths"
#define NARROW_MASK                                                                             \
    "a 32-bit mask cannot name this GPU's 64 lanes in the hip dialect. Compile with --dialect " \
    "cuda for 32-lane warps, or widen the mask"

/* These are the kinds of record, numbered as in the shims. The first three come with a trap. */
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

/* The shims write one of these into the section for each call that they record. */
struct record {
    uint64_t address; /* The address of the call's code. */
    uint64_t file;    /* The address of the file's name. */
    uint64_t line;
    uint64_t kind;
};

struct check {
    struct exchange *exchange;
    const struct kernel_list *kernels;
    Elf *object;
    struct record *records;
    size_t record_count;
};

/* Returns "FILE:LINE:1" as the compiler's log gives it. __FILE__ lacks the source's own folder. */
static char *describe_place(const struct check *check, const struct record *record)
{
    struct section name = code_object_loaded_at(check->object, record->file);
    AUTO_FREE char *file = must(strndup(name.bytes, name.size));
    const char *memory = map_get(&check->exchange->request.sealed, "mem");
    AUTO_FREE char *in_memory = must_format("%s/%s", memory, file);
    const char *folder = file_is_regular(in_memory) ? VIEW_PREFIX "mem/" : VIEW_PREFIX "src/";
    bool is_whole = file[0] == '/' || check->exchange->request.plain;
    return must_format("%s%s:%u:1", is_whole ? "" : folder, file, (unsigned)record->line);
}

static bool is_in(const struct record *record, const struct function *function)
{
    return record->address - function->address < function->size;
}

static bool reads_lower_lanes(const struct record *record)
{
    return record->kind == READS_LANES_16_TO_31 || record->kind == READS_LOWER_LANES;
}

/* Says whether the lower half of a ballot is read more often than the upper half: on the line of
 * the record `line_of`, or in the whole function if that is NULL. */
static bool lacks_upper_lanes(const struct check *check, const struct function *function,
                              const struct record *line_of)
{
    size_t lower_count = 0;
    size_t upper_count = 0;
    for (size_t i = 0; i < check->record_count; i++) {
        const struct record *record = &check->records[i];
        bool is_on_line =
            !line_of || (record->file == line_of->file && record->line == line_of->line);
        if (is_in(record, function) && is_on_line) {
            lower_count += reads_lower_lanes(record);
            upper_count += record->kind == READS_UPPER_LANES;
        }
    }
    return lower_count > upper_count;
}

static bool is_trap(const struct record *record)
{
    return record->kind == NEEDS_64_LANES || record->kind == MASK_OF_32_BITS ||
           record->kind == MASK_OF_LOWER_LANES;
}

/* Returns the first call in a function that mixes the widths, or NULL. */
static const struct record *find_fault(const struct check *check, const struct function *function)
{
    const struct kernel_info *kernel = kernels_find(check->kernels, function->symbol);
    bool has_upper_lanes = !kernel || kernel->max_block > 32;
    /* A source may take the two halves of a ballot from two calls. */
    bool cuts_a_mask = has_upper_lanes && lacks_upper_lanes(check, function, NULL);
    const struct record *trap = NULL;
    for (size_t i = 0; i < check->record_count; i++) {
        const struct record *record = &check->records[i];
        if (!is_in(record, function) || (record->kind == MASK_OF_LOWER_LANES && !has_upper_lanes))
            continue;
        if (reads_lower_lanes(record) && cuts_a_mask && lacks_upper_lanes(check, function, record))
            return record;
        if (is_trap(record) && !trap)
            trap = record;
    }
    return trap;
}

/* Gives the same name to sum<float, 64> and sum_wave64 as to sum<float, 32>, sum32 and sum. */
static char *name_without_width(const struct check *check, const struct function *function)
{
    static const char *const suffixes[] = {"32",   "64", "wave", "Wave", "warp",
                                           "Warp", "w",  "W",    "_"};
    const char *name = kernels_name_of(check->kernels, function->symbol);
    /* A device function has only its symbol, in which the width is a template's argument. */
    if (text_starts_with(name, "_Z"))
        return must(text_replace(name, "64", "32"));
    char *bare = must_copy_bytes(name, strcspn(name, "<"));
    /* The number in sum_f32 or gemm_128x64 is no width. */
    bool ends_in_width = text_matches(bare, "*[!0-9fiux]@(32|64)");
    for (size_t i = 0; ends_in_width && i < COUNT_OF(suffixes); i++) {
        if (text_ends_with(bare, suffixes[i]))
            bare[strlen(bare) - strlen(suffixes[i])] = '\0';
    }
    return bare;
}

/* Logs a function's fault. `right_names` has the names, without their widths, of the functions that
 * have no fault. Returns false if the function must not be launched. */
static bool report_fault(const struct check *check, const struct function *function,
                         const struct record *fault, const struct string_map *right_names)
{
    struct worker_answer *answer = &check->exchange->answer;
    AUTO_FREE char *place = describe_place(check, fault);
    const char *name = kernels_name_of(check->kernels, function->symbol);
    const char *message = messages[fault->kind];
    bool is_kernel = kernels_find(check->kernels, function->symbol);
    AUTO_FREE char *bare_name = name_without_width(check, function);
    bool has_other_width = fault->kind != READS_LOWER_LANES && map_find(right_names, bare_name);
    if (is_trap(fault) &&
        (control_flow_completes_a_shuffle(function) || (has_other_width && !is_kernel))) {
        answer_log(answer, "%s: warning: '%s' traps if it comes here, since %s", place, name,
                   message);
        return true;
    }
    if (has_other_width && is_kernel) {
        answer_log(answer, "%s: warning: '%s' is left out, since %s", place, name, message);
    } else {
        answer_log(answer, "%s: error: two warp widths: %s", place, message);
        answer->compiled = false;
    }
    return false;
}

/* Takes a symbol out of the report's kernels, and out of its name expressions. */
static void leave_out(struct report *report, const char *symbol)
{
    struct kernel_info *kernel = kernels_find(&report->kernels, symbol);
    if (kernel) {
        codec_clear(kernel_list_codec.item, kernel);
        const struct kernel_info *last = &report->kernels.items[--report->kernels.count];
        memmove(kernel, kernel + 1, (size_t)(last - kernel) * sizeof *kernel);
    }
    AUTO_MAP names = report->names;
    report->names = (struct string_map){0};
    MAP_FOR_EACH (name, &names) {
        if (!text_equals(name->value, symbol))
            map_set(&report->names, name->key, name->value);
    }
}

void warp_widths_check(const struct listing *listing, struct exchange *exchange)
{
    AUTO_ELF *object = code_object_open(exchange->output.data, exchange->output.size);
    struct section section = code_object_named_section(object, SECTION_NAME);
    if (section.size == 0)
        return;
    struct report *report = &exchange->answer.report;
    AUTO_FREE struct record *records = (void *)must_copy_bytes(section.bytes, section.size);
    struct check check = {exchange, &report->kernels, object, records,
                          section.size / sizeof *records};

    AUTO_MAP right_names = {0};
    for (size_t i = 0; i < listing->count; i++) {
        AUTO_FREE char *name = name_without_width(&check, &listing->functions[i]);
        if (!find_fault(&check, &listing->functions[i]))
            map_set(&right_names, name, NULL);
    }
    for (size_t i = 0; i < listing->count; i++) {
        const struct function *function = &listing->functions[i];
        const struct record *fault = find_fault(&check, function);
        if (fault && !report_fault(&check, function, fault, &right_names))
            leave_out(report, function->symbol);
    }
}
