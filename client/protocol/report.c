#include "client/protocol/report.h"

#include "client/base/base.h"

const struct codec reason_codec = STRUCT_CODEC(
    struct reason, OPTIONAL_AS(struct reason, class, &class_codec),
    OPTIONAL(struct reason, message), OPTIONAL(struct reason, file), OPTIONAL(struct reason, line));

#define ARGUMENT struct kernel_argument
static const struct codec argument_codec =
    STRUCT_CODEC(ARGUMENT, MEMBER(ARGUMENT, offset), MEMBER(ARGUMENT, size),
                 OPTIONAL(ARGUMENT, kind), OPTIONAL(ARGUMENT, type),
                 {"const", offsetof(ARGUMENT, is_const), &bool_codec, .is_optional = true});
static const struct codec arguments_codec = LIST_CODEC(&argument_codec);

static json_t *write_spills(const void *value)
{
    const struct spills *spills = value;
    return spills->are_known ? json_integer(spills->count) : NULL;
}

static bool read_spills(const json_t *json, void *value, struct kiln_error *error)
{
    struct spills *spills = value;
    spills->are_known = true;
    return codec_read(&integer_codec, json, &spills->count, error);
}

static const struct codec spills_codec = CUSTOM_CODEC(struct spills, write_spills, read_spills);

#define KERNEL struct kernel_info
static const struct codec kernel_codec = STRUCT_CODEC(
    KERNEL, MEMBER(KERNEL, name), MEMBER(KERNEL, symbol), MEMBER(KERNEL, vgprs),
    MEMBER(KERNEL, sgprs), MEMBER_AS(KERNEL, vgpr_spills, &spills_codec),
    MEMBER_AS(KERNEL, sgpr_spills, &spills_codec), MEMBER(KERNEL, lds_bytes),
    MEMBER(KERNEL, scratch_bytes), MEMBER(KERNEL, wave_size), MEMBER(KERNEL, max_block),
    MEMBER_AS(KERNEL, args, &arguments_codec), OPTIONAL(KERNEL, cooperative));
const struct codec kernel_list_codec = LIST_CODEC(&kernel_codec);

#define REPORT struct report
const struct codec report_codec = STRUCT_CODEC(
    REPORT, OPTIONAL(REPORT, log), OPTIONAL(REPORT, dialect), OPTIONAL(REPORT, ptx),
    OPTIONAL_AS(REPORT, reason, &reason_codec), OPTIONAL_AS(REPORT, kernels, &kernel_list_codec),
    OPTIONAL(REPORT, names), OPTIONAL(REPORT, code_object_version));

void reason_set(struct reason *reason, const struct kiln_error *error)
{
    codec_clear(&reason_codec, reason);
    reason->class = error->kind;
    reason->message = must_copy(error->message);
}
