# Completion of kiln for bash. The words come from the program, so they are never out of date.

_kiln_first_column() { "$@" 2>/dev/null | awk 'NR > 1 && /^[a-z]/ { print $1 }'; }

_kiln() {
    local kiln=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words=
    if ((COMP_CWORD == 1)); then
        words="$("$kiln" --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p') --help --version"
    elif [[ $previous == --arch ]]; then
        words=$(_kiln_first_column "$kiln" arches)
    elif [[ $previous == --dialect ]]; then
        words="cuda hip"
    elif [[ $previous == --ptx ]]; then
        words="exact approximate refuse"
    elif [[ $word == -* ]]; then
        words="$("$kiln" "$command" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u) --help"
    elif ((COMP_CWORD == 2)) && [[ $command == @(compile|why|run|verify|templates) ]]; then
        words=$(_kiln_first_column "$kiln" templates)
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _kiln kiln
