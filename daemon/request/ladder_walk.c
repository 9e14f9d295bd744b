#include "daemon/request/ladder_walk.h"

#include "client/protocol/block_files.h"
#include "daemon/backend/verbatim/verbatim.h"
#include "daemon/request/other_release.h"
#include "daemon/request/recorder.h"
#include "templates/options/options.h"

void ladder_walk_clear(struct ladder_walk *walk)
{
    entry_unref(walk->outcome.entry);
    request_key_unref(walk->miss.key);
    worker_result_clear(&walk->client_result);
    result_clear(&walk->result);
    spec_clear(&walk->spec);
}

static bool is_dry_run(const struct ladder_walk *walk)
{
    return walk->on_rung != NULL;
}

/* ---- Reading the spec ---- */

static bool allows_paths(const struct context *context, struct kiln_error *error)
{
    return context_check_shares_files(
        context, "send 'source' and 'headers', or use a KILN_DIR and a daemon of your own", error);
}

static void follow_kiln_record(struct ladder_walk *walk, const json_t *spec, const char *folder)
{
    const char *manifest = walk->context->hello.record;
    bool is_build_step = walk->spec.form && walk->spec.form->is_build_step;
    if (!manifest || walk->spec.cached_only || is_dry_run(walk) || is_build_step)
        return;
    struct kiln_error problem;
    if (walk->context->is_foreign)
        error_set(&problem, KILN_FORBIDDEN, "the daemon does not share this client's files");
    else if (recorder_add(manifest, spec, walk->spec.target.id, folder, &problem))
        return;
    error_prefix(&problem, "KILN_RECORD is not in force");
    result_warn(&walk->result, &problem);
}

static bool read_client_result(struct ladder_walk *walk, const json_t *spec,
                               struct kiln_error *error)
{
    const struct backend *backend = backend_find(walk->spec.target.arch->vendor, walk->spec.form);
    return !backend || !backend->read_client_result ||
           backend->read_client_result(spec, &walk->client_result, error);
}

static bool read_spec(struct ladder_walk *walk, struct kiln_error *error)
{
    const struct wire_frame *frame = walk->frame;
    const struct context *context = walk->context;
    struct kiln_error refusal;
    struct spec_scope scope = {
        .folder = frame->data_size > 0 && frame->data[0] == '/' ? frame->data : NULL,
        .template_path = context->hello.template_path,
        .force_reference = context->hello.force_reference,
        .refusal_of_paths = allows_paths(context, &refusal) ? NULL : &refusal,
        .forms = backend_forms,
        .probe = &walk->probe,
    };
    json_auto_t *json = fields_parse(frame->json, frame->json_size, error);
    if (json_object_get(json, "template") && !context_check_template_path(context, error))
        return false;
    if (!json || !spec_read(&walk->spec, json, &scope, error) ||
        !read_client_result(walk, json, error))
        return false;
    for (size_t i = 0; i < walk->spec.ladder.count; i++) {
        if (unit_names_paths(walk->spec.ladder.rungs[i].unit) && !allows_paths(context, error))
            return false;
    }
    if (walk->spec.awaits_probe)
        return true;
    result_begin(&walk->result, &walk->spec, context);
    follow_kiln_record(walk, json, scope.folder);
    return true;
}

/* ---- The user's block list ---- */

/* Returns the inputs of the same request without its `ptx`, nvcc's -arch and -x, and the options
 * that only define nvcc's macros. A block on that request covers this one too. */
static json_t *without_nvcc_choices(const struct request_key *key)
{
    json_t *inputs = json_deep_copy(key->inputs);
    if (key->unit->cuda_arch_is_from_options)
        json_object_set_new(inputs, "cuda_arch", json_integer(0));
    if (key->unit->dialect_is_from_options)
        json_object_set_new(inputs, "dialect", json_string(dialect_names[DIALECT_AUTO]));
    json_object_del(inputs, "ptx");
    /* The option that includes this header is always the first. */
    if (json_object_del(json_object_get(inputs, "headers"), CUDA_MACROS_HEADER) == 0)
        json_array_remove(json_object_get(inputs, "options"), 0);
    return inputs;
}

static bool is_listed(const struct block_list *blocks, struct fingerprints prints,
                      struct kiln_error *reason)
{
    const struct block *block = block_list_find(blocks, &prints);
    if (block)
        block_explain(block, reason);
    return block != NULL;
}

/* A verbatim key holds the target's features and a part of the toolchain among its options, and a
 * block must outlast a change in either. */
static bool is_listed_as_verbatim(const struct block_list *blocks, const struct request_key *key,
                                  struct kiln_error *reason)
{
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = &blocks->items[i];
        if (!block->arch || !text_equals(block->name, key->unit->name))
            continue;
        json_auto_t *inputs = verbatim_retarget(key->inputs, block->arch, block->inputs);
        if (is_listed(blocks, fingerprints_of_request(inputs, NULL, &key->unit->target), reason))
            return true;
    }
    return false;
}

/* Checks the rung against the block list, and fills in the outcome's error if it is listed or the
 * list cannot be read. Some blocks match only an entry, so this is called again with that. */
static bool is_blocked(struct ladder_walk *walk, const struct entry *entry)
{
    if (backend_is_probe(walk->miss.key->backend, walk->miss.key->unit))
        return false;
    struct kiln_error *reason = &walk->outcome.error;
    AUTO_BLOCK_LIST *blocks = block_state_read(walk->context->blocks, reason);
    if (!blocks) {
        error_prefix(reason, BLOCKS_UNREADABLE_PREFIX);
        walk->context->tiers.cache->epoch++; /* The memo must not answer in the meantime. */
    }
    if (!blocks || blocks->count == 0)
        return !blocks;
    if (entry)
        return is_listed(blocks, fingerprints_of_entry(entry), reason);

    const struct request_key *key = walk->miss.key;
    const struct unit *unit = key->unit;
    if (unit->form == &spec_form_verbatim && is_listed_as_verbatim(blocks, key, reason))
        return true;
    struct entry_labels labels = {
        .family = unit->family, .variant = unit->variant, .params = unit->params};
    json_auto_t *plain = without_nvcc_choices(key);
    return is_listed(blocks, fingerprints_of_request(key->inputs, &labels, &unit->target),
                     reason) ||
           is_listed(blocks, fingerprints_of_request(plain, &labels, &unit->target), reason);
}

/* ---- One rung ---- */

/* With no compiler to ask, only a cached probe shows that an unlisted target exists. */
static bool may_be_misspelt(const struct ladder_walk *walk)
{
    const struct spec *spec = &walk->spec;
    bool is_confirmed = walk->probe.is_done && walk->probe.failure.kind == KILN_CLASS_NONE;
    return spec->target.arch->is_unlisted && !is_confirmed && !spec->awaits_probe && !spec->form;
}

static void doubt_target(const struct arch *arch, struct kiln_error *refusal)
{
    struct kiln_error doubt;
    arch_refuse(arch->name, NULL, &doubt);
    error_set(refusal, doubt.kind, "%s; if it is a new GPU: %s", doubt.message, refusal->message);
}

static bool serves_rung(const struct entry *entry, const void *context)
{
    const struct ladder_walk *walk = context;
    const struct ladder *ladder = &walk->spec.ladder;
    return other_release_serves(ladder, &ladder->rungs[walk->rung], walk->miss.key, entry);
}

/* Fills in the walk's miss, and the outcome's error if the rung may not be compiled. */
static void describe_miss(struct ladder_walk *walk)
{
    struct miss *miss = &walk->miss;
    const struct request_key *key = miss->key;
    const struct unit *unit = key->unit;
    struct kiln_error *refusal = &walk->outcome.error;
    miss->toolchain = backend_find_toolchain(key->backend, unit, walk->context, refusal);
    bool is_probe = backend_is_probe(key->backend, unit);
    bool is_frozen = walk->context->hello.frozen && !is_probe;
    if (is_frozen)
        error_set(refusal, KILN_FROZEN,
                  "it is not cached, and KILN_FROZEN forbids compiling; add it to the prebuild");
    /* An entry that a client has compiled serves all others, so not every client may make one. */
    bool is_barred = key->backend->read_client_result &&
                     !context_check_shares_files(walk->context, "it cannot add entries", refusal);
    miss->lookup = (struct lookup){
        .inputs = key->inputs,
        .request = key->digest,
        .target = &unit->target,
        .code_object_version = unit->code_object_version,
        .timeout_ms = walk->spec.timeout_ms,
        .user_roots = &key->roots,
        .toolchain = miss->toolchain ? &miss->toolchain->identity : NULL,
        .may_compile = miss->toolchain && !is_frozen && !is_barred,
        .needs_own_toolchain = key->backend->needs_own_toolchain,
        .family = {unit->family, unit->variant, unit->params, serves_rung, walk},
        .is_built_in_reference =
            unit->family && !unit->folder && text_equals(unit->variant, "reference"),
    };
    if (miss->lookup.may_compile && walk->spec.cached_only)
        error_set(refusal, KILN_FROZEN, "it is not cached");
    if (!miss->lookup.may_compile && !walk->spec.cached_only && may_be_misspelt(walk))
        doubt_target(unit->target.arch, refusal);
    miss->only_fetches = !miss->lookup.may_compile || walk->spec.cached_only;
    miss->remote = is_probe ? NULL : walk->context->tiers.remote;
    miss->secret = walk->context->tiers.secret;
    miss->may_use_pch = walk->context->hello.pch;
}

/* A prebuild fills the remote even with the entries that it need not compile. */
static bool must_upload_hits(const struct ladder_walk *walk)
{
    return walk->context->tiers.remote && walk->spec.background && !is_dry_run(walk);
}

static enum walk_state look_up_rung(struct ladder_walk *walk)
{
    const struct tiers *tiers = &walk->context->tiers;
    struct outcome *outcome = &walk->outcome;
    *outcome = (struct outcome){.origin = ORIGIN_COMPILE};
    walk->other_toolchain = (struct short_text){""};
    request_key_unref(walk->miss.key);
    walk->miss.key = request_key_new(walk->spec.ladder.rungs[walk->rung].unit, &outcome->error);
    if (!walk->miss.key)
        return WALK_HAS_OUTCOME;
    if (is_blocked(walk, NULL)) {
        outcome->origin = ORIGIN_CACHE;
        return WALK_HAS_OUTCOME;
    }

    describe_miss(walk);
    struct found found = tiers_search(tiers, &walk->miss.lookup, REACH_MACHINE);
    walk->other_toolchain = found.other_toolchain;
    if (found.problem.kind != KILN_CLASS_NONE)
        result_warn_of_bundle(&walk->result, &found.problem);
    if (found.entry && !digest_equals(&found.entry->request, &walk->miss.key->digest))
        other_release_take_plan(&walk->spec.ladder, &walk->spec.ladder.rungs[walk->rung],
                                found.entry);
    if (found.entry) {
        *outcome = (struct outcome){found.entry, .origin = found.origin};
        if (!must_upload_hits(walk))
            memo_basis_declare(&walk->basis, found.entry);
        return WALK_HAS_OUTCOME;
    }
    if (walk->spec.awaits_probe && is_dry_run(walk)) {
        struct kiln_error doubt = {.message = "the compiler is asked first"};
        doubt_target(walk->spec.target.arch, &doubt);
        result_warn(&walk->result, &doubt);
    }
    bool can_fetch = tiers->remote && !is_dry_run(walk);
    return walk->miss.only_fetches && !can_fetch ? WALK_HAS_OUTCOME : WALK_AT_MISS;
}

void ladder_walk_resume(struct ladder_walk *walk, const struct outcome *outcome, bool has_joined)
{
    assert(walk->state == WALK_AT_MISS);
    walk->state = WALK_HAS_OUTCOME;
    walk->has_joined = has_joined;
    if (!*walk->other_toolchain.text)
        walk->other_toolchain = outcome->other_toolchain;
    if (!outcome->entry && outcome->error.kind == KILN_CLASS_NONE)
        return; /* The remote lacks it too, so the refusal to compile stands. */
    walk->outcome = *outcome;
    if (outcome->entry)
        entry_ref(outcome->entry);
    if (has_joined && outcome->origin == ORIGIN_COMPILE)
        walk->outcome.origin = ORIGIN_JOINED;
}

static bool must_try_again(struct ladder_walk *walk)
{
    /* Another request's compile read that request's files, and perhaps before they were edited. */
    const struct outcome *outcome = &walk->outcome;
    if (walk->has_joined && outcome->entry &&
        !(outcome->is_shareable &&
          tiers_may_serve(&walk->context->tiers, &walk->miss.lookup, outcome->entry)))
        return true;
    /* A second try gets a new worker, perhaps on another disk. */
    return outcome_failure(outcome) == KILN_IO_ERROR && walk->io_errors++ == 0;
}

/* Withdraws the outcome's entry, with an error in its place, if this client may not have it. */
static void check_entry_is_allowed(struct ladder_walk *walk)
{
    struct outcome *outcome = &walk->outcome;
    bool has_read_paths = map_count(&outcome->entry->files) > 0;
    if ((has_read_paths && !allows_paths(walk->context, &outcome->error)) ||
        is_blocked(walk, outcome->entry)) {
        entry_unref(outcome->entry);
        outcome->entry = NULL;
        walk->result.pieces++; /* No entry accounts for the error, so the memo will not keep it. */
    }
}

static void note_use(const struct ladder_walk *walk, struct entry *entry)
{
    const struct tiers *tiers = &walk->context->tiers;
    if (walk->outcome.origin != ORIGIN_COMPILE && !is_dry_run(walk))
        cache_note_use(tiers->cache, &entry->key);
    AUTO_MAP facts = {0};
    if (walk->outcome.origin == ORIGIN_CACHE && must_upload_hits(walk) &&
        cache_system_facts(tiers->cache, &entry->system, &facts))
        remote_upload(tiers->remote, &(struct upload){entry, &facts, .only_if_unlisted = true});
}

/* Whoever has prebuilt a kernel needs to learn why it is compiled all the same. */
static void explain_miss(struct ladder_walk *walk)
{
    if (!*walk->other_toolchain.text || walk->outcome.origin < ORIGIN_JOINED)
        return;
    const struct layout *own = &walk->miss.toolchain->layout;
    const char *other = walk->other_toolchain.text;
    struct kiln_error notice;
    error_set(&notice, KILN_CLASS_NONE,
              "this missed because of the toolchain: it is cached for %s%s, but this client has %s "
              "in %s; prebuild with that one, or choose the other (see 'kiln doctor')",
              text_equals(other, own->name) ? "another build of " : "", other, own->name,
              own->root);
    result_warn(&walk->result, &notice);
}

/* Takes the facts from the probe's outcome, and starts the spec's own ladder. */
static enum walk_state finish_probe(struct ladder_walk *walk)
{
    struct result *result = &walk->result;
    struct entry *entry = walk->outcome.entry;
    struct kiln_error error = walk->outcome.error;
    if (entry && entry_failure(entry))
        error_set(&error, entry_failure(entry), "%s", entry->report.reason.message);
    walk->probe = (struct probe){true, error, *walk->spec.target.arch};
    if (entry && !entry_failure(entry))
        walk->probe = probe_read(walk->spec.target.arch, &entry->report.kernels);
    if (entry)
        result->probe_key = must_copy(digest_to_hex(&entry->key).text);
    result->pieces++;

    spec_clear(&walk->spec);
    if (error.kind != KILN_UNKNOWN_ARCH && read_spec(walk, &error))
        return WALK_AT_RUNG;
    reason_set(&result->reason, &error);
    result->origin = ORIGIN_COMPILE;
    return WALK_DONE;
}

/* Adds the rung to the result, and chooses the next one. */
static enum walk_state finish_rung(struct ladder_walk *walk)
{
    const struct ladder *ladder = &walk->spec.ladder;
    if (walk->outcome.entry)
        check_entry_is_allowed(walk);
    if (walk->outcome.entry)
        note_use(walk, walk->outcome.entry);
    if (walk->spec.awaits_probe)
        return finish_probe(walk);
    explain_miss(walk);
    enum kiln_class failure =
        result_add_rung(&walk->result, &ladder->rungs[walk->rung], walk->miss.key, &walk->outcome);
    if (walk->on_rung)
        walk->on_rung(walk, failure);

    size_t last = ladder->count - 1;
    if (!failure_class(failure)->falls_back || walk->rung == last)
        return WALK_DONE;
    /* A request that cannot wait for one compile cannot wait for the next, so it skips them. */
    walk->rung = failure == KILN_PENDING ? last : walk->rung + 1;
    return WALK_AT_RUNG;
}

/* ---- The whole ladder ---- */

static struct reply *conclude(struct ladder_walk *walk)
{
    struct kiln_error problem;
    if (!cache_is_well(walk->context->tiers.cache, &problem)) {
        error_prefix(&problem, "kernels are not being stored");
        result_warn(&walk->result, &problem);
    }
    return result_reply(&walk->result);
}

static struct reply *walk_down(struct ladder_walk *walk)
{
    while (walk->state == WALK_AT_RUNG || walk->state == WALK_HAS_OUTCOME) {
        if (walk->state == WALK_HAS_OUTCOME) {
            walk->state = finish_rung(walk);
        } else {
            entry_unref(walk->outcome.entry);
            walk->state = look_up_rung(walk);
        }
    }
    return walk->state == WALK_DONE ? conclude(walk) : NULL;
}

static struct reply *walk_from_top(struct ladder_walk *walk)
{
    struct kiln_error error;
    walk->state = WALK_DONE;
    memo_basis_begin(&walk->basis, walk->context->tiers.cache);
    if (!read_spec(walk, &error))
        return result_refusal(&error);

    /* On `cpu` the client has the code, and needs only the plan of the last rung. */
    const struct ladder *ladder = &walk->spec.ladder;
    if (walk->spec.target.arch->vendor == VENDOR_CPU && !walk->spec.form) {
        walk->result.rung = &ladder->rungs[ladder->count - 1];
        walk->result.serves = true;
        memo_basis_finish(&walk->basis, walk->result.pieces);
        return result_reply(&walk->result);
    }
    walk->state = WALK_AT_RUNG;
    struct reply *reply = walk_down(walk);
    if (reply)
        memo_basis_finish(&walk->basis, walk->result.pieces);
    return reply;
}

struct reply *ladder_walk_advance(struct ladder_walk *walk)
{
    if (walk->state == WALK_NEW)
        return walk_from_top(walk);
    assert(walk->state == WALK_HAS_OUTCOME);
    if (must_try_again(walk))
        walk->state = WALK_AT_RUNG;
    return walk_down(walk);
}

int64_t ladder_walk_wait_ms(const struct ladder_walk *walk)
{
    bool is_last_resort = walk->rung > 0 && walk->rung + 1 == walk->spec.ladder.count;
    return is_last_resort ? -1 : walk->spec.wait_ms;
}
