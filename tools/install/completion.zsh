#compdef kiln
# The words come from the program, so they are never out of date.

local kiln=$words[1] command=$words[2] first_column='NR > 1 && /^[a-z]/ { print $1 }'
local -a found

if ((CURRENT == 2)); then
    found=(${(f)"$($kiln --help | sed -n 's/^  \([a-z]*\)  *\([A-Z].*\)/\1:\2/p')"})
    _describe command found
elif [[ $words[CURRENT-1] == --arch ]]; then
    compadd -- $($kiln arches | awk $first_column)
elif [[ $words[CURRENT-1] == --dialect ]]; then
    compadd cuda hip
elif [[ $words[CURRENT] == -* ]]; then
    compadd -- $($kiln $command --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+' | sort -u) --help
else
    if ((CURRENT == 3)) && [[ $command == (compile|why|run|verify|templates) ]]; then
        compadd -- $($kiln templates 2>/dev/null | awk $first_column)
    fi
    _files
fi
