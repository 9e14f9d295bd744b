#include "client/protocol/hello.h"

#include "client/base/codec.h"

#define FIELD(NAME) MEMBER(struct hello, NAME)
static const struct codec hello_codec = STRUCT_CODEC(
    struct hello, FIELD(version), FIELD(pulse), FIELD(autostart), FIELD(dir), FIELD(blocks),
    FIELD(rocm), FIELD(rocm_path), FIELD(hip_runtime), FIELD(cuda), FIELD(cuda_home),
    FIELD(cuda_runtime), FIELD(template_path), FIELD(bundles), FIELD(force_reference),
    FIELD(record), FIELD(frozen), FIELD(pch), FIELD(gfx_override), FIELD(remote_secret_id),
    FIELD(s3_server), FIELD(max_bytes), FIELD(remote), FIELD(remote_signed),
    FIELD(remote_read_only), FIELD(network_file_system), FIELD(file_view), FIELD(folder_ids));

/* The daemon works in /, so it would take a relative path for another file than the client does. */
static bool check_paths(const struct hello *hello, struct kiln_error *error)
{
    AUTO_STRINGS paths = {0};
    strings_add_all(&paths, &hello->bundles);
    strings_add_all(&paths, &hello->template_path);
    const char *const single[] = {hello->dir, hello->blocks, hello->record};
    for (size_t i = 0; i < COUNT_OF(single); i++)
        STRINGS_ADD(&paths, single[i]);
    STRINGS_FOR_EACH (path, &paths) {
        if (path[0] != '/')
            return error_set(error, KILN_BAD_SPEC, "'%s' is not an absolute path", path);
    }
    return true;
}

bool hello_read(struct hello *hello, const char *text, size_t size, struct kiln_error *error)
{
    json_auto_t *json = fields_parse(text, size, error);
    *hello = (struct hello){.pch = true,
                            .has_remote_read_only = json_object_get(json, "remote_read_only")};
    return (json && codec_read(&hello_codec, json, hello, error) && check_paths(hello, error)) ||
           error_prefix(error, "hello");
}

void hello_clear(struct hello *hello)
{
    codec_clear(&hello_codec, hello);
}

struct file_identity hello_file_view(void)
{
    struct stat mounts = {0};
    stat("/proc/self/ns/mnt", &mounts);
    struct file_identity view;
    snprintf(view.text, sizeof view.text, "%lu:%.42s", (unsigned long)mounts.st_ino,
             hello_folder_id("/").text);
    return view;
}

struct file_identity hello_folder_id(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    struct file_identity id;
    snprintf(id.text, sizeof id.text, "%lu:%lu", (unsigned long)status.st_dev,
             (unsigned long)status.st_ino);
    return id;
}

static const char *either_variable(const char *name, const char *otherwise)
{
    return variable_get(name) ? variable_get(name) : variable_get(otherwise);
}

char *hello_s3_server(void)
{
    const char *endpoint = either_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    const char *region = either_variable("AWS_REGION", "AWS_DEFAULT_REGION");
    AUTO_FREE char *url = endpoint ? url_without_credentials(endpoint) : NULL;
    return url ? text_format("%s %s", url, region ? region : "") : NULL;
}
