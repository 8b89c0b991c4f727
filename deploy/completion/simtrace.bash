# Completion for bash. The programs themselves say what may come next.
_simtrace() {
    local word words=()
    # bash splits --pace=realtime into three words.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done
    mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" --complete "${words[@]}" "$2" 2> /dev/null | cut -f 1)
    # A parameter's value follows its KEY= at once.
    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace; fi
}

complete -o default -F _simtrace simtrace simtraced
