# Completion for fish. The programs themselves say what may come next.
function __simtrace_candidates
    set --local words (commandline --current-process --cut-at-cursor --tokenize)
    set --local typed (commandline --current-token --cut-at-cursor)
    $words[1] --complete $words[2..] "$typed" 2> /dev/null | string match --entire \t
    or __fish_complete_path "$typed"
end

for program in simtrace simtraced
    complete --command $program --erase
    complete --command $program --no-files --arguments '(__simtrace_candidates)'
end
