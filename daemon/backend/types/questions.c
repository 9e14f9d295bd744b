#include "daemon/backend/types/questions.h"

#define ADDRESS_NAME "__kiln_function"
#define NO_ANSWER "typedef __kiln_unknown " WORKER_QUESTION ";\n"

/*
 * An answer is a function type in which each enum is replaced by its underlying type.
 *
 * NVRTC takes only device functions, and clang chooses among kernels only in host code. Every name
 * is reserved, so that the source's macros leave it alone.
 */
static const char preamble[] =
    "\n#line 1 \"" WORKER_QUESTIONS_FILE "\"\n"
    "#ifdef __AMDGCN__\n"
    "#pragma clang diagnostic push\n"
    "#pragma clang diagnostic ignored \"-Weverything\"\n"
    "#define __KILN_SPACE\n"
    "#define __KILN_GLOBAL __attribute__((global))\n"
    "#else\n"
    "#define __KILN_SPACE __device__\n"
    "#define __KILN_GLOBAL __global__\n"
    "#endif\n"
    "template <class __T, bool = __is_enum(__T)> struct __kiln_plain { typedef __T __type; };\n"
    "template <class __T> struct __kiln_plain<__T, true>\n"
    "{ typedef __underlying_type(__T) __type; };\n"
    "template <class __T> struct __kiln_plain<__T *, false>\n"
    "{ typedef typename __kiln_plain<__T>::__type *__type; };\n"
    "template <class __T> struct __kiln_plain<const __T *, false>\n"
    "{ typedef const typename __kiln_plain<__T>::__type *__type; };\n"
    "template <class __F, class... __T> struct __kiln_signature {\n"
    "typedef __F __exact;\n"
    "template <class __R> using __returning = __R(typename __kiln_plain<__T>::__type...);\n"
    "typedef __returning<void> __type; };\n"
    "struct __kiln_unknown { typedef __kiln_unknown __type; typedef void __exact(__type); };\n"
    "template <class __F, __F *> struct " ADDRESS_NAME " {};\n"
    "template <class __T> struct __kiln_holder { typedef __T __type; };\n"
    "namespace __kiln_absent {}\n";

/* Warnings that clang gives at the end of the source depend on what is in force there. */
static const char ending[] = "#line 1 \"" WORKER_QUESTIONS_FILE "\"\n"
                             "#ifdef __AMDGCN__\n#pragma clang diagnostic pop\n#endif\n";

void questions_clear(struct questions *questions)
{
    for (size_t i = 0; i < questions->count; i++) {
        free(questions->items[i].subject);
        free(questions->items[i].text);
        free(questions->items[i].scope);
    }
    free(questions->items);
    *questions = (struct questions){0};
}

/* ---- Writing one question ---- */

/* How to find a function, and so its parameters. */
struct lookup {
    const char *scope;       /* The namespace to look from: "" or "a::b::". */
    const char *declaration; /* This comes first, in a namespace of the question's own. */
    const char *expression;
    size_t parameter_count; /* Or ALL_PARAMETERS. */
    const char *symbol;     /* The extern "C" function that it must prove to be, or NULL. */
};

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

/* Defines __found. The call of __match depends on a template's parameter, so it may fail without an
 * error. */
static void write_match(struct buffer *text, const struct lookup *lookup)
{
    AUTO_FREE char *declared =
        list_parameters(lookup->parameter_count, "class __T", "class... __T");
    AUTO_FREE char *used = list_parameters(lookup->parameter_count, "__T", "__T...");
    for (int is_noexcept = 0; is_noexcept <= 1; is_noexcept++) {
        const char *suffix = is_noexcept ? "noexcept" : "";
        buffer_printf(text,
                      "#if %s\ntemplate <%s> __KILN_SPACE __kiln_signature<void(%s) %s, %s>\n"
                      "__match(int, void (*)(%s) %s);\n#endif\n",
                      is_noexcept ? "defined __cpp_noexcept_function_type" : "1", declared, used,
                      suffix, used, used, suffix);
    }
    buffer_printf(text,
                  "template <class __T> __KILN_SPACE auto __ask(__T __t)\n"
                  "-> decltype(__match(__t, (%s)));\n"
                  "__KILN_SPACE __kiln_unknown __ask(...);\n"
                  "typedef decltype(__ask(0)) __found;\n",
                  lookup->expression);
}

/*
 * An extern "C" symbol has no namespace, so a name may lead to another function that is spelt the
 * same. clang is therefore given a second declaration of the symbol, which is an error unless it
 * has the right type. An error would cost NVRTC all of its answers, so there the answer holds the
 * function's address, whose mangled form shows its symbol.
 */
static void write_proof(struct buffer *text, const struct lookup *lookup)
{
    buffer_printf(text,
                  "#ifdef __AMDGCN__\n"
                  "namespace __proof { extern \"C\" __KILN_GLOBAL __found::__exact %s; }\n"
                  "typedef __found __result;\n"
                  "#else\n"
                  "template <class __S> __device__ __kiln_holder<typename __S::template\n"
                  "__returning<" ADDRESS_NAME "<typename __S::__exact, &%s> > > __prove(int);\n"
                  "template <class __S> __device__ __kiln_unknown __prove(...);\n"
                  "typedef decltype(__prove<__found>(0)) __result;\n"
                  "#endif\n",
                  lookup->symbol, lookup->expression);
}

static void write_lookup(struct buffer *text, size_t number, const struct lookup *lookup)
{
    AUTO_STRINGS namespaces = strings_split(lookup->scope, ":");
    strings_addf(&namespaces, "__kiln_scope_%zu", number);
    STRINGS_FOR_EACH (name, &namespaces)
        buffer_printf(text, "namespace %s { ", name);
    buffer_printf(text, "%s\n", lookup->declaration ? lookup->declaration : "");
    write_match(text, lookup);
    if (lookup->symbol)
        write_proof(text, lookup);
    for (size_t i = 0; i < namespaces.count; i++)
        buffer_printf(text, "}");
    buffer_printf(text, "\ntypedef ::%s__kiln_scope_%zu::%s::__type " WORKER_QUESTION ";\n",
                  lookup->scope, number, lookup->symbol ? "__result" : "__found", number);
}

/* Declares a function that no kernel can match, so that lookup always finds something. */
static void write_stand_in(struct buffer *text, const char *name)
{
    buffer_printf(text, "namespace __kiln_absent { __KILN_SPACE int %s(__kiln_unknown); }\n", name);
}

/* Writes a line for each word of some code: the word between two texts. */
static void write_words(struct buffer *text, const char *before, const char *code,
                        const char *after)
{
    for (const char *at = code; *at;) {
        size_t length = strspn(at, TEXT_NAME_CHARACTERS);
        if (length > 0 && (*at < '0' || *at > '9'))
            buffer_printf(text, "%s%.*s%s", before, (int)length, at, after);
        at += MAX(length, 1);
    }
}

/* Takes the text over. */
static struct question *add(struct questions *questions, const char *subject, size_t parameter,
                            bool is_extern_c, struct buffer *text)
{
    struct question question = {must_copy(subject), parameter, is_extern_c,
                                .text = buffer_finish(text)};
    return APPEND(questions->items, questions->count, question);
}

/* ---- The kinds of question ---- */

void questions_add_name(struct questions *questions, const char *name, bool is_extern_c)
{
    const char *colon = strrchr(name, ':');
    const char *bare = colon ? colon + 1 : name;
    AUTO_FREE char *scope = must_copy_bytes(name, (size_t)(bare - name));
    struct buffer text = {0};
    /* Without a proof, only the name ties the answer to its kernel, so no part may be a macro. */
    buffer_printf(&text, "#if ");
    write_words(&text, "defined ", is_extern_c ? bare : name, " || ");
    buffer_printf(&text, "0\n" NO_ANSWER "#else\n", questions->count);
    write_stand_in(&text, bare);
    write_lookup(&text, questions->count,
                 &(struct lookup){scope, "using namespace ::__kiln_absent;", bare, ALL_PARAMETERS,
                                  is_extern_c ? bare : NULL});
    buffer_printf(&text, "#endif\n");
    add(questions, is_extern_c ? bare : name, ALL_PARAMETERS, is_extern_c, &text);
}

void questions_add_expression(struct questions *questions, const char *expression)
{
    struct buffer text = {0};
    write_lookup(&text, questions->count,
                 &(struct lookup){"", NULL, expression, ALL_PARAMETERS, NULL});
    add(questions, expression, ALL_PARAMETERS, false, &text);
}

/* A qualified name follows `using namespace` only if the namespace itself lacks that name. */
void questions_add_scope(struct questions *questions, const char *scope)
{
    struct buffer text = {0};
    write_words(&text, "namespace ", scope, " { ");
    buffer_printf(&text, "using namespace ::__kiln_absent;");
    for (const char *at = scope; (at = strstr(at, "::")); at += strlen("::"))
        buffer_printf(&text, "}");
    buffer_printf(&text, "\n" NO_ANSWER, questions->count);
    add(questions, scope, ALL_PARAMETERS, false, &text);
}

void questions_add_symbol(struct questions *questions, const struct kernel_info *kernel,
                          const char *scope)
{
    struct buffer text = {0};
    buffer_printf(&text, "#undef %s\n", kernel->symbol);
    write_stand_in(&text, kernel->symbol);
    AUTO_FREE char *name = must_format("::%s%s", scope, kernel->symbol);
    write_lookup(&text, questions->count,
                 &(struct lookup){"", NULL, name, kernel->args.count, kernel->symbol});
    add(questions, kernel->symbol, ALL_PARAMETERS, true, &text)->scope = must_copy(scope);
}

/* The declaration hides all overloads, and names the same function from any namespace. */
void questions_add_declaration(struct questions *questions, const char *symbol, const char *scope,
                               const char *parameters)
{
    struct buffer text = {0};
    AUTO_FREE char *declaration =
        must_format("extern \"C\" __KILN_GLOBAL void %s(%s);", symbol, parameters);
    buffer_printf(&text, "#undef %s\n", symbol);
    write_lookup(&text, questions->count,
                 &(struct lookup){scope, declaration, symbol, ALL_PARAMETERS, symbol});
    add(questions, symbol, ALL_PARAMETERS, true, &text);
}

void questions_add_demangled(struct questions *questions, const char *symbol, size_t parameter,
                             const char *demangled)
{
    struct buffer text = {0};
    /* The text has been through the preprocessor once already. */
    write_words(&text, "#undef ", demangled, "\n");
    AUTO_FREE char *name = must_format("::%s", demangled);
    if (parameter == ALL_PARAMETERS)
        write_lookup(&text, questions->count,
                     &(struct lookup){"", NULL, name, ALL_PARAMETERS, NULL});
    else
        buffer_printf(&text, "typedef __kiln_signature<void, %s >::__type " WORKER_QUESTION ";\n",
                      demangled, questions->count);
    add(questions, symbol, parameter, false, &text);
}

/* ---- Asking ---- */

void questions_put(const struct questions *questions, struct worker_request *request)
{
    if (questions->count == 0)
        return;
    AUTO_FREE char *source = request->source;
    struct buffer text = {0};
    buffer_printf(&text, "%s%s", source, preamble);
    for (size_t i = 0; i < questions->count; i++) {
        buffer_printf(&text, "#line 1 \"" WORKER_QUESTION "\"\n", i);
        if (questions->items[i].text)
            buffer_printf(&text, "%s", questions->items[i].text);
        else
            buffer_printf(&text, NO_ANSWER, i);
    }
    buffer_printf(&text, "%s", ending);
    request->source = buffer_finish(&text);
    request->questions = (int64_t)questions->count;
}

static const char *find_answer(const struct worker_answer *answer, size_t index)
{
    return map_get(&answer->signatures, short_text_format(WORKER_QUESTION, index).text);
}

const char *questions_answer(const struct questions *questions, size_t index,
                             const struct worker_answer *answer)
{
    const char *signature = find_answer(answer, index);
    if (!signature || !text_ends_with(signature, ")"))
        return NULL;
    AUTO_FREE char *address = must_format(", &%s> (", questions->items[index].subject);
    bool is_of_another = text_starts_with(signature, ADDRESS_NAME) && !strstr(signature, address);
    return is_of_another ? NULL : signature;
}

bool questions_withdraw_errors(struct questions *questions, const struct worker_answer *answer)
{
    AUTO_MAP failed = {0}; /* The keys are subjects, and so include each scope that is none. */
    bool lacks_answers = false;
    for (size_t i = 0; i < questions->count; i++) {
        struct question *question = &questions->items[i];
        const char *signature = find_answer(answer, i);
        bool is_error = text_equals(signature, WORKER_QUESTION_ERROR) ||
                        (question->scope && map_find(&failed, question->scope));
        lacks_answers |= question->text && !signature;
        if (question->text && is_error) {
            map_set(&failed, question->subject, NULL);
            free(question->text);
            question->text = NULL;
        }
    }
    return map_count(&failed) > 0 && lacks_answers;
}
