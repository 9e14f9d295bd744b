/* Follows the paths through the machine code of AMD functions. */
#include "daemon/backend/hiprtc/worker/checks.h"

#define NOWHERE SIZE_MAX

enum branches { ALL_BRANCHES, BRANCHES_WITH_ACTIVE_LANES };

static bool is(const struct instruction *instruction, const char *mnemonic)
{
    return text_starts_with(instruction->text, mnemonic);
}

/* A kernel ends with s_endpgm, and a device function returns by setting the program counter. A jump
 * of over 128 KiB sets the counter too, so it is taken for an exit and not followed. */
static bool is_exit(const struct instruction *instruction)
{
    return is(instruction, "s_endpgm") || is(instruction, "s_setpc") || is(instruction, "s_set_pc");
}

/* Trap 2 stops the kernel. After any other, such as a breakpoint, the wave goes on. */
static bool falls_through(const struct instruction *instruction)
{
    return !is_exit(instruction) && !is(instruction, "s_branch") &&
           !text_equals(instruction->text, "s_trap 2");
}

static int compare_offset(const void *offset, const void *instruction)
{
    uint64_t sought = *(const uint64_t *)offset;
    uint64_t found = ((const struct instruction *)instruction)->offset;
    return (sought > found) - (sought < found);
}

/* Returns the index that a branch leads to, or `count` if the branch leaves the function. */
static size_t find_target(const struct function *function, const struct instruction *branch)
{
    const struct instruction *target = bsearch(&branch->target, function->instructions,
                                               function->count, sizeof *target, compare_offset);
    return target ? (size_t)(target - function->instructions) : function->count;
}

/* The indexes of the instructions that can follow an instruction. Either may be NOWHERE. */
struct successors {
    size_t next;
    size_t target;
};

static struct successors find_successors(const struct function *function, size_t index,
                                         enum branches branches)
{
    const struct instruction *instruction = &function->instructions[index];
    struct successors successors = {
        .next = falls_through(instruction) ? index + 1 : NOWHERE,
        .target = instruction->is_branch ? find_target(function, instruction) : NOWHERE,
    };
    /* A wave jumps to the very end for lack of active lanes only if every lane has trapped. */
    if (is(instruction, "s_cbranch_execz") &&
        (branches == BRANCHES_WITH_ACTIVE_LANES || successors.target == function->count))
        successors.target = NOWHERE;
    /* With active lanes, s_cbranch_execnz is always taken, unless it closes a loop, which ends. */
    if (is(instruction, "s_cbranch_execnz") && branches == BRANCHES_WITH_ACTIVE_LANES &&
        successors.target > index)
        successors.next = NOWHERE;
    return successors;
}

/* `reached` has a flag for each instruction, and one more for the place past the end. This sets the
 * flags of all that can be reached from those that are set. */
static void follow_paths(const struct function *function, enum branches branches, bool *reached)
{
    for (size_t index = 0; index < function->count;) {
        struct successors successors = {NOWHERE, NOWHERE};
        if (reached[index])
            successors = find_successors(function, index, branches);
        /* A branch back to code that had not been reached sends the scan there. */
        bool goes_back = successors.target < index && !reached[successors.target];
        if (successors.next != NOWHERE)
            reached[successors.next] = true;
        if (successors.target != NOWHERE)
            reached[successors.target] = true;
        index = goes_back ? successors.target : index + 1;
    }
}

/* Returns such flags for the paths from the first instruction. The caller frees them. */
static bool *reach_from_entry(const struct function *function, enum branches branches)
{
    bool *reached = must_alloc((function->count + 1) * sizeof *reached);
    reached[0] = true;
    follow_paths(function, branches, reached);
    return reached;
}

static bool has_exit(const struct function *function, const bool *reached)
{
    for (size_t i = 0; i < function->count; i++) {
        if (is_exit(&function->instructions[i]) && reached[i])
            return true;
    }
    return false;
}

/* Says whether the object has a device function in which every path ends in a trap or a loop. */
static bool has_callee_that_never_returns(const struct listing *listing,
                                          const struct kernel_list *kernels)
{
    for (size_t i = 0; i < listing->count; i++) {
        const struct function *function = &listing->functions[i];
        if (kernels_find(kernels, function->symbol))
            continue;
        AUTO_FREE bool *reached = reach_from_entry(function, ALL_BRANCHES);
        if (!reached[function->count] && !has_exit(function, reached))
            return true;
    }
    return false;
}

static bool runs_off_end(const struct function *function, bool may_end_in_call)
{
    AUTO_FREE bool *reached = reach_from_entry(function, ALL_BRANCHES);
    bool ends_in_call =
        function->count > 0 && is(&function->instructions[function->count - 1], "s_swap");
    return reached[function->count] && !(ends_in_call && may_end_in_call);
}

void control_flow_check(const struct listing *listing, struct worker_answer *answer)
{
    const struct kernel_list *kernels = &answer->report.kernels;
    /* Nothing need follow a call to a function that never returns. */
    bool may_end_in_call = has_callee_that_never_returns(listing, kernels);
    for (size_t i = 0; i < listing->count; i++) {
        const struct function *function = &listing->functions[i];
        /* A virtual function whose whole body is unreachable keeps only the wait at its start. */
        bool is_stub = function->count <= 1 && !kernels_find(kernels, function->symbol);
        if (is_stub || !runs_off_end(function, may_end_in_call))
            continue;
        answer_log(answer,
                   "error: '%s' %s: the compiler took undefined behaviour in it, such as a "
                   "__builtin_unreachable() that is reached, to mean that the code never runs",
                   kernels_name_of(kernels, function->symbol),
                   function->count == 0 ? "holds no instructions" : "can run off its end");
        answer->compiled = false;
    }
}

/* A shuffle by a constant is a swizzle, or a DPP operand of the instruction that uses it. */
static bool is_shuffle(const struct instruction *instruction)
{
    return is(instruction, "ds_bpermute") || is(instruction, "ds_swizzle") ||
           text_matches(instruction->text, "v_*_dpp *");
}

bool control_flow_completes_a_shuffle(const struct function *function)
{
    AUTO_FREE bool *reached = reach_from_entry(function, BRANCHES_WITH_ACTIVE_LANES);
    for (size_t i = 0; i < function->count; i++)
        reached[i] = reached[i] && is_shuffle(&function->instructions[i]);
    follow_paths(function, BRANCHES_WITH_ACTIVE_LANES, reached);
    return has_exit(function, reached);
}
