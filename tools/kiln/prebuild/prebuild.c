/* kiln prebuild: compiles all that a manifest lists into the cache, and perhaps into a bundle. */
#include "cache/bundle/bundle.h"
#include "cache/store/entry_copy.h"
#include "client/base/base.h"
#include "client/base/stamp.h"
#include "tools/kiln/cli/command.h"
#include "tools/kiln/cli/spec_line.h"
#include "tools/kiln/prebuild/export.h"
#include "tools/kiln/prebuild/report.h"

struct request {
    const char *bundle; /* NULL without -o. */
    const char *junit;  /* NULL without --junit. */
    bool only_checks;
};

static bool holds_all(struct sql *bundle, const struct strings *keys, struct entry_copy *copy)
{
    STRINGS_FOR_EACH (hex, keys) {
        struct digest key;
        if (!digest_from_hex(hex, &key) || !entry_copy_load(copy, bundle, &key))
            return false;
    }
    return true;
}

static bool check_bundle(struct builds *builds, const char *path, struct kiln_error *error)
{
    setenv("KILN_BUNDLES", path, true);
    struct sql *bundle = bundle_open(path, error);
    bool ok = bundle && bundle_verify(bundle, path, error) && builds_look_up(builds, true, error);

    /* A build may have been served from the cache, so its entries are sought in the bundle too. */
    struct entry_copy copy = {0};
    struct kiln_error why;
    error_set(&why, KILN_FROZEN, "it is not in %s", path);
    for (size_t i = 0; ok && i < builds->count; i++) {
        struct build *build = &builds->items[i];
        if (build_passes(build) && !holds_all(bundle, &build->keys, &copy))
            build_reject(build, BUILD_MISSING, &why);
    }
    entry_copy_clear(&copy);
    sql_close(bundle);
    return ok;
}

static bool find_outcomes(const struct request *request, struct builds *builds,
                          struct kiln_error *error)
{
    if (request->only_checks && request->bundle)
        return check_bundle(builds, request->bundle, error);
    if (request->only_checks)
        return builds_look_up(builds, true, error);
    if ((request->bundle && !bundle_check_place(request->bundle, error)) ||
        !builds_look_up(builds, false, error) || !builds_compile(builds, error))
        return false;
    /* A CI job's machine may be gone a moment later, so wait until the remote has all entries. */
    json_auto_t *answer = command_ask("flush", NULL);
    command_warn_of_notice(json_get_string(json_object_get(answer, "remote"), "problem"));
    return true;
}

/* Writes the reports, and the bundle if all builds pass. Returns the exit code. */
static int write_outputs(const struct request *request, const struct builds *builds)
{
    AUTO_STRINGS keys = {0};
    int code = 0;
    for (size_t i = 0; i < builds->count; i++) {
        code = MAX(code, build_exit_code(&builds->items[i]));
        strings_add_all(&keys, &builds->items[i].keys);
    }
    struct kiln_error error;
    if (request->junit && !report_write_junit(builds, request->junit, &error))
        return command_fail(&error);
    bool writes = request->bundle && !request->only_checks && code == 0;
    json_auto_t *key_list = codec_write(&strings_codec, &keys);
    json_auto_t *bundle = writes ? export_keys(request->bundle, key_list, &error) : NULL;
    if (writes && !bundle)
        return command_fail(&error);
    report_print(builds, bundle);
    return code;
}

static bool check_output(const struct manifest *manifest, const char *path,
                         struct kiln_error *error)
{
    for (size_t i = 0; i < manifest->kernel_count; i++) {
        if (spec_names_source(manifest->kernels[i].spec, manifest->kernels[i].folder, path))
            return error_set(error, KILN_BAD_SPEC, "that would write over the source %s", path);
    }
    return true;
}

static int run_manifest(const struct request *request, const char *path,
                        const struct strings *targets)
{
    if (stamp_is_same_file(path, request->bundle) || stamp_is_same_file(path, request->junit))
        return command_usage_error("that would write over the manifest");
    if (request->bundle && text_equals(request->bundle, request->junit))
        return command_usage_error("-o and --junit name the same file");
    /* With a server's settings, a prebuild would build only references, or rewrite its manifest. */
    unsetenv("KILN_FORCE_REFERENCE");
    unsetenv("KILN_RECORD");

    struct kiln_error error;
    struct manifest manifest;
    bool valid = manifest_read(&manifest, path, targets, &error) &&
                 check_output(&manifest, request->bundle, &error) &&
                 check_output(&manifest, request->junit, &error);
    struct builds builds = valid ? builds_list(&manifest) : (struct builds){0};
    bool finished = valid && find_outcomes(request, &builds, &error);
    int code = finished ? write_outputs(request, &builds) : command_fail(&error);
    builds_clear(&builds);
    manifest_clear(&manifest);
    return code;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"arch", required_argument, NULL, 'a'}, {"output", required_argument, NULL, 'o'},
        {"check", no_argument, NULL, 'c'},      {"junit", required_argument, NULL, 'u'},
        {"json", no_argument, NULL, 'j'},       {0},
    };
    struct request request = {0};
    struct kiln_error error;
    AUTO_STRINGS targets = {0};
    for (int letter; (letter = command_next_option(argc, argv, "o:", options)) != -1;) {
        if (letter == 'a' && !manifest_add_targets(&targets, optarg, &error))
            return command_fail(&error);
        request.bundle = letter == 'o' ? optarg : request.bundle;
        request.junit = letter == 'u' ? optarg : request.junit;
        request.only_checks = request.only_checks || letter == 'c';
    }
    if (optind == argc)
        return command_usage_error("name a manifest");
    if (optind + 1 < argc)
        return command_usage_error("unexpected '%s': give one manifest, and put a list of targets "
                                   "in quotes",
                                   argv[optind + 1]);
    return run_manifest(&request, argv[optind], &targets);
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
