# Completion for hetmap. Commands and options are read from its help, so they cannot drift.

_hetmap() {
    local word=${COMP_WORDS[COMP_CWORD]} last=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} words=
    if ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
    elif [[ $command == cc || " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        words=
    elif [[ $last == --device ]]; then
        words="auto $("$1" devices --json | sed -n 's/.*{"name": "\([a-z0-9]*\)".*/\1/p')"
    elif [[ $last == --objective ]]; then
        words="time energy edp ed2p"
    elif [[ $last == --solver ]]; then
        words="exact mip greedy lookahead online"
    elif [[ $word == -* ]]; then
        words="--help $("$1" "$command" --help 2>/dev/null | sed '/^example/,$d' | grep -o -- '--[a-z][a-z-]*' | sort -u)"
    elif [[ $command == history ]] && ((COMP_CWORD == 2)); then
        words="show clear score"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _hetmap hetmap
