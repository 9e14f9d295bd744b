#include "daemon/worker/protocol.h"

static const char *const op_names[] = {"compile", "describe", "disassemble", NULL};
static const struct codec op_codec = ENUM_CODEC(op_names);

#define FIELD(NAME) OPTIONAL(struct worker_request, NAME)
const struct codec worker_request_codec = STRUCT_CODEC(
    struct worker_request, MEMBER_AS(struct worker_request, op, &op_codec), FIELD(arch),
    FIELD(name), FIELD(source), FIELD(options), FIELD(names), FIELD(header_names),
    FIELD(header_texts), FIELD(roots), FIELD(sealed), FIELD(hidden), FIELD(plain), FIELD(bitcode),
    FIELD(check), FIELD(questions), FIELD(only_answers), FIELD(environment), FIELD(is_background),
    FIELD(hides_own_folder), FIELD(object));

#define ANSWER struct worker_answer
const struct codec worker_answer_codec =
    STRUCT_CODEC(ANSWER, OPTIONAL_AS(ANSWER, refusal, &reason_codec), MEMBER(ANSWER, compiled),
                 MEMBER_AS(ANSWER, report, &report_codec), OPTIONAL(ANSWER, fields),
                 OPTIONAL(ANSWER, signatures), OPTIONAL(ANSWER, aggregates));
