# shellcheck shell=bash
# Completes slicescope and slicescope-gui. It reads their --help, and so knows whatever they do.

_slicescope() {
    local program=$1 word=$2 previous=$3 command=() words='' help index
    COMPREPLY=()
    [[ ${program##*/} == slicescope-gui ]] || command=("${COMP_WORDS[@]:1:COMP_CWORD > 1}")
    for ((index = 2; index < COMP_CWORD; index++)); do
        if [[ ${COMP_WORDS[index]} == -- ]]; then
            ((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        fi
    done
    help=$("$program" "${command[@]}" --help 2>/dev/null) || return
    if [[ $previous == --host ]]; then
        ! declare -F _known_hosts_real >/dev/null || _known_hosts_real -a -- "$word"
        return
    elif [[ $previous =~ ^--[a-z-]+$ && $help =~ $previous\ [A-Z]+:\{([^}]*)\} ]]; then
        words=${BASH_REMATCH[1]//,/ }
    elif [[ $word == -* ]]; then
        words=$(grep -oE -- '^ +(-[a-z], *)?--[a-z-]+' <<<"$help" | grep -oE -- '--[a-z-]+')
    elif ((COMP_CWORD == 1)) && [[ ${program##*/} != slicescope-gui ]]; then
        words=$(sed -nE '/^(Subcommands|SUBCOMMANDS)/,$s/^  ([a-z-]+) .*/\1/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _slicescope slicescope slicescope-gui
