# Completion for commfault. The flags come from its own --help.
# shellcheck shell=bash

_commfault() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[0]} words=

    if [ "$COMP_CWORD" -eq 1 ]; then
        words=$("$command" --help | awk '/^  [a-z-]/ { print $1 }')
    elif [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " == *" -- "* ]]; then
        words= # the job's own command line
    elif [ "$previous" = --sites ] || [ "$previous" = --inject ]; then
        words=$("$command" sites | awk -v before="${current%"${current##*,}"}" 'NR > 1 { print before $1 }')
    elif [ "$previous" = --format ]; then
        words="text json markdown sarif junit html"
    elif [ "$previous" = --owner ]; then
        words="application mpi"
    elif [ "$previous" = --trigger ]; then
        words="none program peer resource"
    elif [[ $current == -* ]]; then
        words=$("$command" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]+')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _commfault commfault
