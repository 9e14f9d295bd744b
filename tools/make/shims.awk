# Writes the headers that arch/shims/names.txt describes under the folder `out`, which must hold
# their folders already. Without `out`, it only lists their paths.

function emit(text) {
    if (out)
        print text >(out "/" file)
}

function start_file(path) {
    end_file()
    file = path
    if (!out)
        print path
    emit("/* Generated from names.txt. */")
}

function end_file() {
    emit_closing()
    if (guarded)
        emit("#endif")
    if (out && file)
        close(out "/" file)
    guarded = 0
}

function start_guarded_file(path,    guard) {
    start_file(path)
    guard = "KILN_GENERATED_" toupper(path)
    gsub(/[^A-Z0-9]/, "_", guard)
    emit("#ifndef " guard "\n#define " guard "\n#include <kiln/compat/base.h>")
    guarded = 1
}

function emit_closing() {
    if (closing)
        emit(closing)
    closing = ""
}

function camel(name,    parts, count, i, result) {
    count = split(name, parts, "_")
    for (i = 2; i <= count; i++)
        result = result substr(parts[i], 1, 1) tolower(substr(parts[i], 2))
    return "hip" result
}

function alias(word,    sides) {
    if (split(word, sides, "=") == 2)
        return sides[1] " " sides[2]
    return word " " second substr(word, length(first) + 1)
}

function unsupported(type, name) {
    return "KILN_UNSUPPORTED_CALL(, " type ", " name ", " name ")"
}

function emit_twin(word,    sides) {
    split(alias(word), sides, " ")
    emit("#ifdef KILN_HOST_RUNS\nKILN_DRIVER_TWIN(" sides[1] ", " sides[2] ")")
    emit("#else\n" unsupported("CUresult", sides[1]) "\n#endif")
}

function emit_condition(name, test) {
    emit("#if " test "\n#define " name " 1\n#else\n#define " name " 0\n#endif")
}

function emit_architecture(sm) {
    emit_condition("NV_PROVIDES_SM_" sm, "KILN_TARGET_SM >= " sm)
    emit_condition("NV_IS_EXACTLY_SM_" sm, "KILN_TARGET_SM == " sm)
    emit("#define NV_HAS_FEATURE_SM_" sm "a KILN_HAS_FEATURE(__CUDA_ARCH_FEAT_SM" sm "_ALL)")
}

function handle(word) {
    if (kind == "alias")
        emit("#define " alias(word))
    else if (kind == "camel")
        emit("#define " word " " camel(word))
    else if (kind == "predefined")
        emit("#define " word " __" word "__")
    else if (kind == "call")
        emit(unsupported(arguments, word))
    else if (kind == "written")
        emit("#ifndef KILN_HOST_RUNS\n" unsupported(arguments, word) "\n#endif")
    else if (kind == "twin")
        emit_twin(word)
    else if (kind == "ignored")
        emit("KILN_IGNORED_CALL(" arguments ", " word ")")
    else if (kind == "methods")
        emit("KILN_UNSUPPORTED_CALL(static, hipError_t, " word ", cub_" first "_" word ")")
    else if (kind == "enum" || kind == "tagged")
        emit(word ",")
    else if (kind == "handles")
        emit("typedef struct " word "_opaque *" word ";")
    else if (kind == "extend")
        emit("#define " word " " first "(" second++ ")")
    else if (kind == "architectures")
        emit_architecture(word)
    else if (kind == "hide")
        hidden[++hidden_count] = word
    else if (kind == "forward") {
        start_file(word)
        emit("#include <" first ">")
    } else if (kind == "builtin") {
        start_file("kiln/ahead/" word)
        emit("#include <kiln/compat/ported.h>")
        emit("#ifdef KILN_HOST_CODE\n#include_next <" word ">\n#endif")
    } else if (kind == "wrapped") {
        start_file("kiln/ahead/" word)
        emit("#include <kiln/compat/ported.h>\n#include_next <" word ">")
        emit("#include <kiln/compat/hip_float16.h>")
    } else if (kind == "thrust") {
        start_file("kiln/ahead/" word)
        emit("#if defined(KILN_USES_ROCTHRUST) && defined(KILN_DIALECT_CUDA) && " \
             "!defined(KILN_IN_THRUST)")
        emit("#include <kiln/host/enter_thrust.h>\n#include_next <" word ">")
        emit("#include <kiln/host/leave_thrust.h>\n#else\n#include_next <" word ">\n#endif")
    } else if (kind == "standard") {
        start_file(word)
        emit("#if defined(KILN_USES_LIBHIPCXX) && __has_include_next(<" word ">)")
        emit("#include_next <" word ">")
        sub(/.*\//, "", word)
        emit("#else\n#include <" word ">\n#include <kiln/compat/cuda_std.h>\n#endif")
    } else {
        print FILENAME ":" FNR ": unknown section @" kind >"/dev/stderr"
        exit 1
    }
}

# Handles each word that the braces stand for, once. The innermost pair is expanded first.
function expand(word,    before, after, choices, count, i) {
    if (!match(word, /[{][^{}]*[}]/)) {
        if (!seen[section, word]++)
            handle(word)
        return
    }
    before = substr(word, 1, RSTART - 1)
    after = substr(word, RSTART + RLENGTH)
    count = split(substr(word, RSTART + 1, RLENGTH - 2), choices, ",")
    for (i = 1; i <= count; i++)
        expand(before choices[i] after)
}

/^#/ { next }

/^@/ {
    emit_closing()
    section++
    kind = substr($1, 2)
    first = $2
    second = $3
    arguments = substr($0, length($1) + 2)
    if (kind == "file")
        start_guarded_file(first)
    if (kind == "enum" || kind == "methods") {
        emit((kind == "enum" ? "enum " : "struct ") arguments " {")
        closing = "};"
    }
    if (kind == "tagged") {
        emit("typedef enum " first "_enum {")
        closing = "} " first ";"
    }
    next
}

{
    for (field = 1; field <= NF; field++)
        expand($field)
}

END {
    start_file("kiln/names/hide.h")
    for (i = 1; i <= hidden_count; i++)
        emit("#define " hidden[i] " kiln_hidden_" hidden[i])
    start_file("kiln/names/unhide.h")
    for (i = 1; i <= hidden_count; i++)
        emit("#undef " hidden[i])
}
