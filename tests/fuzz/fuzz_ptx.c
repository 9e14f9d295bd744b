/* Whatever stands in an asm statement, its translation is C++ whose brackets pair up, and holds no
 * text of the statement's that could start a directive. */
#include "arch/ptx/cpp_text.h"
#include "arch/ptx/function.h"
#include "arch/ptx/translate.h"
#include "client/base/text.h"
#include "tests/fuzz/fuzz.h"

static void require_paired(const char *text, char open, char close)
{
    long depth = 0;
    for (; *text; text++) {
        depth += (*text == open) - (*text == close);
        require(depth >= 0);
    }
    require(depth == 0);
}

static void check_function(const struct asm_statement *statement, enum ptx_mode mode)
{
    AUTO_PTX_FUNCTION function = ptx_function_write(statement, mode);
    require(!function.tail != !function.refusal);
    if (!function.tail)
        return;
    require(!strpbrk(function.tail, "#\"'\\"));
    require_paired(function.tail, '(', ')');
    require_paired(function.tail, '{', '}');
    require(mode != PTX_REFUSE || function.instructions.count == 0);
    STRINGS_FOR_EACH (instruction, &function.instructions)
        require(mode == PTX_APPROXIMATE || !strstr(instruction, ".approx"));
}

/* The input is what stands between the statement's parentheses. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *source = must_copy_bytes(data, size);
    AUTO_ASM_STATEMENT statement = {0};
    bool is_read = asm_statement_read(source, &statement);
    for (enum ptx_mode mode = 0; is_read && ptx_mode_names[mode]; mode++)
        check_function(&statement, mode);

    AUTO_FREE char *preprocessed = must_format("kiln_asm KILN_ASSEMBLY_0(volatile, %s);", source);
    struct ptx_translation translation = {0};
    ptx_translate(preprocessed, PTX_APPROXIMATE, &translation);
    require(!is_read || strstr(translation.definitions, "\n#define KILN_ASSEMBLY_0("));
    ptx_translation_clear(&translation);
    return 0;
}
