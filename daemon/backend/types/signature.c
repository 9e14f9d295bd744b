#include "daemon/backend/types/signature.h"

static const struct known_type {
    const char *name;
    int64_t size;
    const char *pattern;       /* The names of the C++ types. */
    const char *vector_prefix; /* The names of CUDA's vectors of it, less their length. */
} known_types[] = {
    {"void", 0, "void", NULL},
    {"bool", 1, "bool", NULL},
    {"i8", 1, "?(signed )char", "char"},
    {"u8", 1, "@(unsigned char|char8_t)", "uchar"},
    {"i16", 2, "short", "short"},
    {"u16", 2, "@(unsigned short|char16_t)", "ushort"},
    {"i32", 4, "int", "int"},
    {"u32", 4, "@(unsigned int|char32_t)", "uint"},
    {"i64", 8, "long?( long)", "long?(long)"},
    {"u64", 8, "unsigned long?( long)", "ulong?(long)"},
    {"f32", 4, "float", "float"},
    {"f64", 8, "double", "double"},
    {"f16", 2, "@(?(__)half|__half_raw|_Float16|__fp16|kiln_f16|c10::Half|cutlass::half_t)",
     "__half"},
    {"bf16", 2,
     "@(__@(nv|hip)_bfloat16?(_raw)|hip_bfloat16|__bf16|kiln_bf16|c10::BFloat16|"
     "@(std|cutlass)::bfloat16_t)",
     "__@(nv|hip)_bfloat16"},
    {"f8e4m3", 1, "@(__@(nv|hip)_fp8_e4m3|c10::Float8_e4m3fn|cutlass::float_e4m3_t)", NULL},
    {"f8e5m2", 1, "@(__@(nv|hip)_fp8_e5m2|c10::Float8_e5m2|cutlass::float_e5m2_t)", NULL},
    {"f8e4m3fnuz", 1, "@(__hip_fp8_e4m3_fnuz|c10::Float8_e4m3fnuz)", NULL},
    {"f8e5m2fnuz", 1, "@(__hip_fp8_e5m2_fnuz|c10::Float8_e5m2fnuz)", NULL},
};

/* A type, taken apart. */
struct parts {
    const struct known_type *element; /* NULL for a struct, or any other type. */
    long lanes;                       /* The length of a vector, or 0. */
    int pointers;                     /* The levels of indirection. A reference counts as one. */
    bool points_to_const;
    bool is_plain_char; /* Unlike int8_t, this often stands for a byte of anything. */
};

/* ---- Splitting a signature ---- */

/* Returns the length of a text up to the first of the `stops` that is outside all brackets. Within
 * parentheses, < and > may be operators. */
static size_t span_outside_brackets(const char *text, const char *stops)
{
    int parentheses = 0;
    int angles = 0;
    const char *at = text;
    for (; *at && (parentheses > 0 || angles > 0 || !strchr(stops, *at)); at++) {
        parentheses += (*at == '(') - (*at == ')');
        angles += parentheses == 0 ? (*at == '<') - (*at == '>') : 0;
    }
    return (size_t)(at - text);
}

struct strings signature_split(const char *signature)
{
    struct strings types = {0};
    if (!signature || !text_ends_with(signature, ")"))
        return types;
    AUTO_FREE char *text = must(text_replace(signature, "(anonymous namespace)::", ""));
    const char *at = text + strlen(text) - 1;
    for (int depth = 1; depth > 0 && at > text; depth += (*at == ')') - (*at == '('))
        at--;
    while (*at == '(' || *at == ',') {
        size_t length = span_outside_brackets(++at, ",)");
        AUTO_FREE char *type = must(text_trim(at, length));
        if (*type)
            strings_add(&types, type);
        at += length;
    }
    return types;
}

/* ---- Reading one type ---- */

static const struct known_type *find_scalar(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known_types); i++) {
        if (text_matches(name, known_types[i].pattern))
            return &known_types[i];
    }
    return NULL;
}

/* Finds the element of HIP_vector_type<float, 4>, __nv_fp8x4_e4m3, float4, __half2 or the like. */
static const struct known_type *find_vector(const char *name, long *lanes)
{
    const char *arguments = text_after(name, "HIP_vector_type<");
    if (arguments && strchr(arguments, ',')) {
        AUTO_FREE char *element = must_copy_bytes(arguments, strcspn(arguments, ","));
        *lanes = strtol(strchr(arguments, ',') + 1, NULL, 10);
        return find_scalar(element);
    }
    const char *fp8 = strstr(name, "_fp8x");
    if (fp8) {
        char *format = NULL;
        *lanes = strtol(fp8 + strlen("_fp8x"), &format, 10);
        AUTO_FREE char *element = must_format("%.*s_fp8%s", (int)(fp8 - name), name, format);
        return find_scalar(element);
    }
    for (size_t i = 0; i < COUNT_OF(known_types); i++) {
        const char *prefix = known_types[i].vector_prefix;
        for (*lanes = 1; prefix && *lanes <= 4; ++*lanes) {
            if (text_matches(name, short_text_format("%s%ld?(_16a|_32a)", prefix, *lanes).text))
                return &known_types[i];
        }
    }
    return NULL;
}

/* Blanks out the words that make a type one of the compiler's own vectors. Returns its length. */
static long take_vector_attribute(char *type)
{
    static const struct {
        const char *before_length, *end;
    } spellings[] = {
        {"__attribute__((ext_vector_type(", ")))"},
        {"__attribute__((__vector_size__(", "))))"},
        {" vector[", "]"},
    };
    for (size_t i = 0; !strchr(type, '<') && i < COUNT_OF(spellings); i++) {
        char *start = strstr(type, spellings[i].before_length);
        const char *end = start ? strstr(start, spellings[i].end) : NULL;
        if (!end)
            continue;
        long lanes = strtol(start + strlen(spellings[i].before_length), NULL, 10);
        memset(start, ' ', (size_t)(end - start) + strlen(spellings[i].end));
        return lanes;
    }
    return 0;
}

/* A pointer to an array, "float (*)[4]", counts as a pointer to its elements. */
static void flatten_array(char *type)
{
    char *declarator = type + span_outside_brackets(type, "(");
    if (text_matches(declarator, "\\([*&]*([a-z_ ])\\)?( )\\[*"))
        memcpy(declarator, "*", sizeof "*");
}

/* These qualifiers, and the spellings of an address space, do not change what is pointed to. */
static const char ignored_words[] =
    "@(volatile|?(__)restrict|AS+([0-9])|__attribute__??address_space*)";

static struct parts take_apart(const char *type)
{
    AUTO_FREE char *text = must_copy(type);
    struct parts parts = {.lanes = take_vector_attribute(text)};
    flatten_array(text);
    if (text_matches(text + span_outside_brackets(text, "("), "\\([*&]*"))
        return (struct parts){.pointers = 1}; /* It points to a function. */

    struct buffer words = {0};
    bool is_const = false;
    for (const char *at = text; *at;) {
        size_t length = span_outside_brackets(at, " *&");
        AUTO_FREE char *word = must_copy_bytes(at, length);
        if (text_equals(word, "const"))
            is_const = true;
        else if (*word && !text_matches(word, ignored_words))
            buffer_printf(&words, "%s%s", words.text ? " " : "", word);
        at += length;
        if (*at == '*' || *at == '&') {
            parts.pointers++;
            parts.points_to_const = is_const;
            is_const = false;
        }
        at += *at != '\0';
    }
    AUTO_FREE char *name = buffer_finish(&words);
    parts.element = find_scalar(name);
    parts.is_plain_char = text_equals(name, "char");
    if (!parts.element)
        parts.element = find_vector(name, &parts.lanes);
    return parts;
}

bool signature_fits(const char *type, const struct kernel_argument *argument)
{
    struct parts parts = take_apart(type);
    if (parts.pointers > 0)
        return argument->size == sizeof(void *);
    return !parts.element || parts.lanes > 1 ||
           (argument->size == parts.element->size && !text_equals(argument->kind, "pointer"));
}

/* Says whether a type is a member of one of a template's arguments, as `typename T::type` is. */
static bool is_member_of_argument(const char *type, const char *arguments)
{
    for (const char *end = strstr(type, "::"); end; end = strstr(end + 1, "::")) {
        AUTO_FREE char *owner = must_copy_bytes(type, (size_t)(end - type));
        for (const char *at = strstr(arguments, owner); at && *at; at = strstr(at + 1, owner)) {
            if (strchr(",> *", at[strlen(owner)]))
                return true;
        }
    }
    return false;
}

static bool may_be_unresolved(const char *type, const char *kernel_name)
{
    const char *arguments = strchr(kernel_name, '<');
    return arguments && (text_matches(type, "@(*>::*|*decltype*|__*)") ||
                         is_member_of_argument(type, arguments));
}

bool signature_is_vague(const char *type, const struct kernel_argument *argument,
                        const char *kernel_name, bool is_aggregate)
{
    struct parts parts = take_apart(type);
    bool may_be_enum = parts.pointers == 0 && !is_aggregate && powerof2(argument->size) &&
                       argument->size <= (int64_t)sizeof(int64_t) && !text_ends_with(type, ">");
    return !parts.element && (may_be_enum || may_be_unresolved(type, kernel_name));
}

static struct short_text name_type(const struct parts *parts)
{
    if (parts->pointers > 1)
        return short_text_format("pointer");
    if (parts->element && parts->lanes > 1)
        return short_text_format("%sx%ld", parts->element->name, parts->lanes);
    if (parts->pointers == 1 && parts->is_plain_char)
        return short_text_format("char");
    return short_text_format("%s", parts->element ? parts->element->name : "other");
}

bool signature_agrees(const char *type, const struct kernel_argument *argument)
{
    struct parts parts = take_apart(type);
    return !argument->type || text_equals(argument->type, "other") ||
           text_equals(argument->type, name_type(&parts).text);
}

void signature_apply(const char *type, struct kernel_argument *argument)
{
    struct parts parts = take_apart(type);
    free(argument->type);
    argument->type = must_copy(name_type(&parts).text);
    argument->is_const = parts.points_to_const;
    if (!argument->kind)
        argument->kind = must_copy(parts.pointers > 0 ? "pointer" : "value");
}
