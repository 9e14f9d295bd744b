/* kiln prebuild: a manifest's whole matrix, into the cache and perhaps a bundle. */
#include "cache/bundle/bundle.h"
#include "cache/store/entry_copy.h"
#include "client/base/base.h"
#include "client/base/stamp.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/spec_line.h"
#include "tools/kiln/prebuild/export.h"
#include "tools/kiln/prebuild/junit.h"
#include "tools/kiln/prebuild/prebuild_report.h"
#include "tools/kiln/prebuild/sweep.h"

struct prebuild {
    const char *bundle;
    const char *junit;
    bool check;
    struct manifest manifest;
    struct build *builds;
};

static bool holds_all(struct sql *bundle, const json_t *keys, struct entry_copy *copy)
{
    for (size_t i = 0; i < json_array_size(keys); i++) {
        struct digest key;
        if (!digest_from_hex(json_string_value(json_array_get(keys, i)), &key) ||
            !entry_copy_load(copy, bundle, &key))
            return false;
    }
    return true;
}

/* The cache may have answered in the bundle's place. */
static void reject_unbundled(const struct prebuild *prebuild, struct sql *bundle)
{
    struct entry_copy copy = {0};
    struct kiln_error why;
    error_set(&why, KILN_FROZEN, "it is not in %s", prebuild->bundle);
    for (size_t i = 0; i < prebuild->manifest.builds; i++) {
        struct build *build = &prebuild->builds[i];
        if (build_passes(build) && !holds_all(bundle, build->keys, &copy))
            build_reject(build, BUILD_MISSING, &why);
    }
    entry_copy_clear(&copy);
}

static bool survey(const struct prebuild *prebuild, struct kiln_error *error)
{
    return sweep_survey(&prebuild->manifest, prebuild->builds, prebuild->check, error);
}

static bool check_bundle(const struct prebuild *prebuild, struct kiln_error *error)
{
    setenv("KILN_BUNDLES", prebuild->bundle, true);
    struct sql *bundle = bundle_open(prebuild->bundle, error);
    bool surveyed =
        bundle && bundle_verify(bundle, prebuild->bundle, error) && survey(prebuild, error);
    if (surveyed)
        reject_unbundled(prebuild, bundle);
    sql_close(bundle);
    return surveyed;
}

/* A CI job's machine may be gone a moment later, with all that it had yet to share. */
static void flush_remote(void)
{
    json_auto_t *answer = command_ask("flush", NULL);
    command_warn_of_notice(json_get_string(json_object_get(answer, "remote"), "problem"));
}

static bool settle_builds(const struct prebuild *prebuild, struct kiln_error *error)
{
    if (prebuild->check)
        return prebuild->bundle ? check_bundle(prebuild, error) : survey(prebuild, error);
    if ((prebuild->bundle && !bundle_check_place(prebuild->bundle, error)) ||
        !survey(prebuild, error) || !sweep_compile(&prebuild->manifest, prebuild->builds, error))
        return false;
    flush_remote();
    return true;
}

static int conclude(const struct prebuild *prebuild)
{
    const struct manifest *manifest = &prebuild->manifest;
    json_auto_t *keys = json_array();
    int code = 0;
    for (size_t i = 0; i < manifest->builds; i++) {
        code = MAX(code, build_exit_code(&prebuild->builds[i]));
        json_array_extend(keys, prebuild->builds[i].keys);
    }
    struct kiln_error error;
    if (prebuild->junit && !junit_write(prebuild->junit, manifest, prebuild->builds, &error))
        return command_fail(&error);
    bool writes = prebuild->bundle && !prebuild->check && code == 0;
    json_auto_t *bundle = writes ? export_keys(prebuild->bundle, keys, &error) : NULL;
    if (writes && !bundle)
        return command_fail(&error);
    prebuild_report(manifest, prebuild->builds, bundle);
    return code;
}

static bool check_output(const struct manifest *manifest, const char *path,
                         struct kiln_error *error)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const struct manifest_kernel *kernel = &manifest->kernels[i];
        if (spec_names_source(kernel->spec, json_string_value(kernel->folder), path))
            return error_set(error, KILN_BAD_SPEC, "that would write over the source %s", path);
    }
    return true;
}

static int run_manifest(struct prebuild *prebuild, const char *path, const json_t *targets)
{
    if (stamp_is_same_file(path, prebuild->bundle) || stamp_is_same_file(path, prebuild->junit))
        return command_usage_error("that would write over the manifest");
    if (prebuild->bundle && text_equals(prebuild->bundle, prebuild->junit))
        return command_usage_error("-o and --junit name the same file");
    /* A server's settings would make it build less than the manifest says, or rewrite that. */
    unsetenv("KILN_FORCE_REFERENCE");
    unsetenv("KILN_RECORD");
    struct kiln_error error;
    if (manifest_read(&prebuild->manifest, path, targets, &error) &&
        check_output(&prebuild->manifest, prebuild->bundle, &error) &&
        check_output(&prebuild->manifest, prebuild->junit, &error))
        prebuild->builds = builds_new(&prebuild->manifest);
    bool settled = prebuild->builds && settle_builds(prebuild, &error);
    int code = settled ? conclude(prebuild) : command_fail(&error);
    builds_free(prebuild->builds, prebuild->builds ? prebuild->manifest.builds : 0);
    manifest_clear(&prebuild->manifest);
    return code;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"arch", required_argument, NULL, 'a'}, {"output", required_argument, NULL, 'o'},
        {"check", no_argument, NULL, 'c'},      {"junit", required_argument, NULL, 'u'},
        {"json", no_argument, NULL, 'j'},       {0},
    };
    struct prebuild prebuild = {0};
    struct kiln_error error;
    json_auto_t *targets = json_array();
    for (int letter; (letter = command_next_option(argc, argv, "o:", options)) != -1;) {
        if (letter == 'a' && !manifest_add_targets(targets, optarg, &error))
            return command_fail(&error);
        prebuild.bundle = letter == 'o' ? optarg : prebuild.bundle;
        prebuild.junit = letter == 'u' ? optarg : prebuild.junit;
        prebuild.check = prebuild.check || letter == 'c';
    }
    if (optind == argc)
        return command_usage_error("name a manifest");
    if (optind + 1 < argc)
        return command_usage_error("unexpected '%s': give one manifest, and put a list of targets "
                                   "in quotes",
                                   argv[optind + 1]);
    return run_manifest(&prebuild, argv[optind], targets);
}

const struct command command_prebuild = {
    .name = "prebuild",
    .summary = "Compile all that a manifest lists, and write a bundle",
    .help =
        "Usage: kiln prebuild MANIFEST [OPTION...]\n"
        "\n"
        "Compiles every kernel for every target, on all cores and with no GPU. What is cached\n"
        "is not compiled again, so a second run goes on where the first one stopped.\n"
        "\n"
        "  --arch LIST          These targets, not the manifest's: 'gfx942;gfx1100'\n"
        "  -o, --output BUNDLE  Write a bundle, if everything passes\n"
        "  --check              Compile nothing, and fail on anything missing. With -o, check\n"
        "                       that bundle and leave it as it is\n"
        "  --junit FILE         Write the outcomes as JUnit XML\n"
        "  --json               Print them as JSON\n"
        "\n"
        "A manifest is {\"arch\": [TARGET...], \"kernels\": [SPEC...]}. A list in \"params\" or\n"
        "\"defines\" stands for each of its values, and paths start from the manifest's folder.\n"
        "A fallback fails unless its kernel has \"allow_fallback\". To have a manifest written\n"
        "for you, run your program with KILN_RECORD=FILE.\n"
        "\n"
        "Example:\n"
        "  kiln prebuild kernels.json --arch \"$PYTORCH_ROCM_ARCH\" -o kernels.db\n",
    .run = run,
};
