#compdef waveport
# Completion for waveport, which knows its own commands and options.
_waveport() {
  local -a found
  found=(${(f)"$(${~words[1]} completion -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=(${${found%$'\t'}/$'\t'/:})
  _describe waveport found || _files
}
if [[ $funcstack[1] == _waveport ]]; then _waveport "$@"; else compdef _waveport waveport; fi
