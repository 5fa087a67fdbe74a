# Completion for waveport, which knows its own commands and options.
function __waveport_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    $words[1] completion -- $words[2..] "$typed" 2>/dev/null
end
complete --command waveport --arguments '(__waveport_complete)'
