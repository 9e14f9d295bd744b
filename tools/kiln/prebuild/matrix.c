#include "tools/kiln/prebuild/matrix.h"

#include "client/base/base.h"

static const char *const groups[] = {"params", "defines"};

size_t matrix_size(const json_t *matrix, size_t most, struct kiln_error *error)
{
    size_t size = 1;
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        const char *name = NULL;
        json_t *values = NULL;
        json_object_foreach (json_object_get(matrix, groups[i]), name, values) {
            if (json_is_array(values) && json_array_size(values) == 0)
                return error_set(error, KILN_BAD_SPEC, "%s: '%s' lists no value", groups[i], name);
            if (json_is_array(values) && size <= most)
                size *= json_array_size(values);
        }
    }
    return size;
}

json_t *matrix_pick(const json_t *matrix, size_t number)
{
    json_t *spec = json_copy((json_t *)matrix);
    size_t stride = matrix_size(matrix, SIZE_MAX, NULL);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        json_t *group = json_object_get(matrix, groups[i]);
        json_t *picked = json_copy(group);
        const char *name = NULL;
        json_t *values = NULL;
        json_object_foreach (group, name, values) {
            size_t count = json_array_size(values);
            if (count == 0)
                continue;
            stride /= count;
            json_object_set(picked, name, json_array_get(values, number / stride % count));
        }
        json_object_set_new(spec, groups[i], picked);
    }
    return spec;
}

static void write_setting(FILE *stream, const char *name, const json_t *value)
{
    fprintf(stream, " %s=", name);
    if (json_is_string(value))
        fputs(json_string_value(value), stream);
    else
        json_dumpf(value, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static void write_settings(FILE *stream, const json_t *matrix, const json_t *spec, bool varying)
{
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        const json_t *lists = json_object_get(matrix, groups[i]);
        const char *name = NULL;
        json_t *value = NULL;
        json_object_foreach (json_object_get(spec, groups[i]), name, value) {
            if (json_is_array(json_object_get(lists, name)) == varying)
                write_setting(stream, name, value);
        }
    }
}

static const char *title(const json_t *spec)
{
    static const char *const fields[] = {"template", "file", "name"};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (json_get_string(spec, fields[i]))
            return json_get_string(spec, fields[i]);
    }
    return "source";
}

char *matrix_label(const json_t *matrix, const json_t *spec)
{
    char *label = NULL;
    size_t size = 0;
    FILE *stream = must(open_memstream(&label, &size));
    fputs(title(spec), stream);
    write_settings(stream, matrix, spec, true);
    write_settings(stream, matrix, spec, false);
    if (json_get_string(spec, "variant"))
        fprintf(stream, " (%s)", json_get_string(spec, "variant"));
    fclose(stream);
    return must(label);
}
