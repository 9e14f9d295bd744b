#include "tools/kiln/run/operands.h"

#include "client/base/base.h"
#include "client/connection/client.h"
#include "client/connection/settings.h"
#include "templates/family/template.h"
#include "tools/kiln/cli/command.h"

static bool add_pair(json_t *pairs, const char *word, const char *form, struct kiln_error *error)
{
    const char *equals = strchr(word, '=');
    AUTO_FREE char *name = must_copy_bytes(word, equals ? (size_t)(equals - word) : 0);
    if (!equals || !text_is_identifier(name) || !equals[1])
        return error_set(error, KILN_BAD_SPEC, "expected %s, not '%s'", form, word);
    if (json_object_get(pairs, name))
        return error_set(error, KILN_BAD_SPEC, "'%s' is given twice", name);
    /* A path need not be UTF-8. */
    json_object_set_new(pairs, name, json_string_nocheck(equals + 1));
    return true;
}

static bool take_option(struct operands *operands, int letter, struct kiln_error *error)
{
    switch (letter) {
    case 'i':
        return add_pair(operands->inputs, optarg, "--in NAME=FILE", error);
    case 'o':
        return add_pair(operands->outputs, optarg, "--out NAME=FILE", error);
    case 'd':
        operands->device = optarg;
        break;
    case 'v':
        operands->variant = optarg;
        break;
    default:
        operands->exact |= letter == 'e';
        operands->verify |= letter == 'V';
    }
    return true;
}

/* Only the manifest knows which names are parameters and which are scalars. */
static bool take_pairs(struct operands *operands, char **words, struct kiln_error *error)
{
    const struct strings *search_path = &command_hello()->template_path;
    json_auto_t *family = template_describe(search_path, operands->family, error);
    for (; family && *words; words++) {
        AUTO_FREE char *name = must_copy_bytes(*words, strcspn(*words, "="));
        bool is_scalar = json_object_get(json_object_get(family, "scalars"), name) != NULL;
        if (!add_pair(is_scalar ? operands->scalars : operands->params, *words, "name=value",
                      error))
            return false;
    }
    return family != NULL;
}

bool operands_parse(struct operands *operands, int argc, char **argv, struct kiln_error *error)
{
    static const struct option options[] = {
        {"device", required_argument, NULL, 'd'}, {"in", required_argument, NULL, 'i'},
        {"out", required_argument, NULL, 'o'},    {"variant", required_argument, NULL, 'v'},
        {"exact", no_argument, NULL, 'e'},        {"verify", no_argument, NULL, 'V'},
        {"json", no_argument, NULL, 'j'},         {0},
    };
    operands->params = json_object();
    operands->scalars = json_object();
    operands->inputs = json_object();
    operands->outputs = json_object();
    for (int letter; (letter = command_next_option(argc, argv, "", options)) != -1;)
        if (!take_option(operands, letter, error))
            return false;
    if (!operands->device)
        return error_set(error, KILN_BAD_SPEC, "say where to run: --device cpu, hip:N or cuda:N");
    operands->family = argv[optind];
    return !operands->family || take_pairs(operands, argv + optind + 1, error);
}

void operands_clear(struct operands *operands)
{
    json_decref(operands->params);
    json_decref(operands->scalars);
    json_decref(operands->inputs);
    json_decref(operands->outputs);
}

struct kiln_kernel *operands_open(const struct operands *operands, const char *family,
                                  const json_t *params, const char *variant,
                                  struct kiln_error *error)
{
    json_auto_t *spec =
        json_pack("{s:s, s:O, s:b, s:o*}", "template", family, "params", params, "exact",
                  operands->exact, "variant", variant ? text_to_json(variant) : NULL);
    AUTO_FREE char *text = json_dumps(spec, 0);
    if (!text) {
        error_set(error, KILN_BAD_SPEC, "a parameter's value is not UTF-8 text");
        return NULL;
    }
    struct kiln_kernel *kernel =
        kiln_kernel_open(command_client(), operands->device, text, 0, error);
    if (kernel)
        command_warn_of_notice(kiln_result_field(kiln_kernel_result(kernel), "notice"));
    return kernel;
}
