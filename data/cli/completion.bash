#!/usr/bin/env bash
# Completion for waveport, which knows its own commands and options.
_waveport() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" completion -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | cut -f1)
}
complete -o default -F _waveport waveport
