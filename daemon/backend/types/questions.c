#include "daemon/backend/types/questions.h"

/*
 * An answer is a function type in which each enum is replaced by its underlying type.
 *
 * NVRTC takes only device functions, and clang chooses among kernels only in host code. Every name
 * is reserved, so that the source's macros leave it alone.
 */
static const char preamble[] =
    "\n#line 1 \"" WORKER_QUESTIONS_FILE "\"\n"
    "#ifdef __AMDGCN__\n"
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "#define __KILN_SPACE\n"
    "#else\n"
    "#define __KILN_SPACE __device__\n"
    "#endif\n"
    "template <class __T, bool = __is_enum(__T)> struct __kiln_plain { typedef __T __type; };\n"
    "template <class __T> struct __kiln_plain<__T, true>\n"
    "{ typedef __underlying_type(__T) __type; };\n"
    "template <class... __T> struct __kiln_signature\n"
    "{ typedef void __type(typename __kiln_plain<__T>::__type...); };\n"
    "struct __kiln_unknown { typedef __kiln_unknown __type; };\n"
    "namespace __kiln_absent {}\n";

void questions_clear(struct questions *questions)
{
    for (size_t i = 0; i < questions->count; i++)
        free(questions->items[i].subject);
    free(questions->items);
    free(questions->text.text);
    *questions = (struct questions){0};
}

/* Returns the number of the new question. */
static size_t add(struct questions *questions, const char *subject, size_t parameter)
{
    APPEND(questions->items, questions->count, (struct question){must_copy(subject), parameter});
    return questions->count - 1;
}

/* Returns "PREFIX0, PREFIX1" and so on, or else the pack. */
static char *list_parameters(size_t count, const char *prefix, const char *pack)
{
    if (count == ALL_PARAMETERS)
        return must_copy(pack);
    struct buffer list = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&list, "%s%s%zu", i > 0 ? ", " : "", prefix, i);
    return buffer_finish(&list);
}

/* The call of __match depends on a template's parameter, so it may fail without an error. The
 * question is defined at the top level, although the expression is looked up in `scope`. */
static void write_question(struct buffer *text, size_t number, const char *scope,
                           const char *expression, size_t parameter_count)
{
    AUTO_FREE char *declared = list_parameters(parameter_count, "class __T", "class... __T");
    AUTO_FREE char *used = list_parameters(parameter_count, "__T", "__T...");
    AUTO_STRINGS namespaces = strings_split(scope, ":");
    strings_addf(&namespaces, "__kiln_scope_%zu", number);
    STRINGS_FOR_EACH (name, &namespaces)
        buffer_printf(text, "namespace %s { ", name);
    buffer_printf(text,
                  "using namespace ::__kiln_absent;\n"
                  "template <%s> __KILN_SPACE __kiln_signature<%s> __match(int, void (*)(%s));\n"
                  "template <class __T> __KILN_SPACE auto __ask(__T __t)\n"
                  "-> decltype(__match(__t, (%s)));\n"
                  "__KILN_SPACE __kiln_unknown __ask(...);\n",
                  declared, used, used, expression);
    for (size_t i = 0; i < namespaces.count; i++)
        buffer_printf(text, "}");
    AUTO_FREE char *path = strings_join(&namespaces, "::");
    buffer_printf(text, "\ntypedef decltype(::%s::__ask(0))::__type " WORKER_QUESTION ";\n", path,
                  number);
}

void questions_add_name(struct questions *questions, const char *subject, const char *name,
                        size_t parameter_count)
{
    const char *colon = strrchr(name, ':');
    const char *bare = colon ? colon + 1 : name;
    AUTO_FREE char *scope = must_copy_bytes(name, (size_t)(bare - name));
    size_t number = add(questions, subject, ALL_PARAMETERS);
    /* A function that no kernel can match is declared, so that lookup always finds something. */
    buffer_printf(&questions->text,
                  "#ifdef %s\ntypedef __kiln_unknown " WORKER_QUESTION ";\n#else\n"
                  "namespace __kiln_absent { __KILN_SPACE int %s(__kiln_unknown); }\n",
                  bare, number, bare);
    write_question(&questions->text, number, scope, bare, parameter_count);
    buffer_printf(&questions->text, "#endif\n");
}

void questions_undefine(struct questions *questions, const char *macro)
{
    buffer_printf(&questions->text, "#undef %s\n", macro);
}

void questions_add_expression(struct questions *questions, const char *subject,
                              const char *expression)
{
    write_question(&questions->text, add(questions, subject, ALL_PARAMETERS), "", expression,
                   ALL_PARAMETERS);
}

void questions_add_type(struct questions *questions, const char *subject, size_t parameter,
                        const char *type)
{
    buffer_printf(&questions->text, "typedef __kiln_signature<%s >::__type " WORKER_QUESTION ";\n",
                  type, add(questions, subject, parameter));
}

void questions_put(const struct questions *questions, struct worker_request *request)
{
    if (questions->count == 0)
        return;
    AUTO_FREE char *source = request->source;
    request->source = must_format("%s%s%s", source, preamble, questions->text.text);
    request->questions = (int64_t)questions->count;
}

const char *questions_answer(const struct worker_answer *answer, size_t index)
{
    return map_get(&answer->signatures, short_text_format(WORKER_QUESTION, index).text);
}
