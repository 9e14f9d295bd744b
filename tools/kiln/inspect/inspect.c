#include "tools/kiln/inspect/inspect.h"

#include "client/connection/client.h"

enum { MAX_FLAGS = 16, FIRST_LONG_CODE = 0x100 };

/* getopt_long() returns this code for an option: its letter, or else a number above all letters. */
static int code_of(const struct flag *flags, int index)
{
    return flags[index].letter ? flags[index].letter : FIRST_LONG_CODE + index;
}

static void take_option(const struct flag *flag)
{
    if (flag->is_given)
        *flag->is_given = true;
    else if (flag->values)
        strings_add(flag->values, optarg);
    else
        *flag->value = optarg;
}

void inspect_parse(int argc, char **argv, const struct flag *flags)
{
    struct option options[MAX_FLAGS + 2] = {{"json", no_argument, NULL, 'j'}};
    struct buffer short_forms = {0};
    for (int i = 0; flags[i].name; i++) {
        assert(i < MAX_FLAGS);
        bool takes_value = !flags[i].is_given;
        options[i + 1] = (struct option){flags[i].name, takes_value, NULL, code_of(flags, i)};
        if (flags[i].letter)
            buffer_printf(&short_forms, "%c%s", flags[i].letter, takes_value ? ":" : "");
    }
    AUTO_FREE char *letters = buffer_finish(&short_forms);
    for (int code; (code = command_next_option(argc, argv, letters, options)) != -1;) {
        for (int i = 0; flags[i].name; i++) {
            if (code_of(flags, i) == code)
                take_option(&flags[i]);
        }
    }
}

void inspect_no_operands(int argc, char **argv)
{
    if (optind < argc)
        exit(command_usage_error("unexpected '%s'", argv[optind]));
}

const char *inspect_key_operand(int argc, char **argv)
{
    if (optind == argc)
        exit(command_usage_error("give a key, or its first digits"));
    const char *key = argv[optind++];
    inspect_no_operands(argc, argv);
    return key;
}

const char *inspect_cache_folder(void)
{
    return client_settings(command_client())->cache_folder;
}

bool inspect_open_one(struct readers *readers, const char *bundle, struct kiln_error *error)
{
    return bundle ? readers_add_bundle(readers, bundle, error)
                  : readers_add_store(readers, inspect_cache_folder(), error);
}

bool inspect_open_all(struct readers *readers, const char *bundle, struct kiln_error *error)
{
    if (!inspect_open_one(readers, bundle, error))
        return false;
    if (!bundle)
        readers_add_served_bundles(readers, &command_hello()->bundles);
    return true;
}

json_t *inspect_new_request(const char *command, const char *key, const char *bundle)
{
    AUTO_FREE char *full_path = bundle ? path_resolve(NULL, bundle) : NULL;
    return json_pack("{s:s, s:o, s:o*}", "command", command, "key", text_to_json(key), "bundle",
                     text_to_json(full_path ? full_path : bundle));
}

int inspect_print(const json_t *result, void (*print)(const json_t *result),
                  const struct kiln_error *error)
{
    if (!result)
        return command_fail(error);
    (command_wants_json() ? command_print_json : print)(result);
    return 0;
}

int inspect_ask(const json_t *request, void (*print)(const json_t *answer))
{
    struct kiln_error error;
    json_auto_t *answer = client_command(command_client(), request, &error);
    return inspect_print(answer, print, &error);
}
