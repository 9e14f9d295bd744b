#!/bin/sh
# Prints the C source of a `struct embedded_files` (arch/embedded.h).
#
#     embed.sh SYMBOL 'ROOT...' FILE...
#
# Each file is named by its path below the root that holds it. The assembler reads the contents,
# which is many times faster than compiling them as arrays.
set -eu

symbol=$1
roots=$2
shift 2

# Prints "NAME FILE SIZE" for each file.
describe() {
    [ $# -eq 0 ] || stat --dereference --format='%n %s' "$@" | while read -r file size; do
        for root in $roots; do
            case $file in "$root"/*) echo "${file#"$root"/} $file $size" ;; esac
        done
    done
}

describe "$@" | LC_ALL=C sort | awk -v symbol="$symbol" '
    BEGIN { print "#include \"arch/embedded.h\"\n" }
    $1 == previous { print "embed.sh: two files are named " $1 >"/dev/stderr"; exit 1 }
    {
        previous = $1
        label = symbol "_" NR
        printf "extern const char %s[] __attribute__((visibility(\"hidden\")));\n", label
        printf "__asm__(\".pushsection .rodata.%s; .globl %s; .hidden %s\\n\"\n", symbol, label, label
        printf "        \"%s: .incbin \\\"%s\\\"; .byte 0; .popsection\");\n", label, $2
        rows = rows sprintf("    {\"%s\", %s, %s},\n", $1, label, $3)
    }
    END {
        printf "\nstatic const struct embedded_file files[] = {\n%s    {0},\n};\n\n", rows
        printf "const struct embedded_files %s = {files, %d};\n", symbol, NR
    }'
