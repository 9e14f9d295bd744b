#!/bin/sh
# Prints a man page. A line "@COMMANDS@" in its source stands for every command's own help.
#
#     man.sh SOURCE KILN
set -eu

commands() {
    for command in $("$1" --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p'); do
        printf '## kiln %s\n\n```\n' "$command"
        "$1" "$command" --help | sed 's/\\/\\\\/g'
        printf '```\n\n'
    done
}

while IFS= read -r line; do
    if [ "$line" = @COMMANDS@ ]; then commands "$2" </dev/null; else printf '%s\n' "$line"; fi
done <"$1" | scdoc
