# berth's marks for zsh. Standard error is closed off around each hook, so that `set -x` does not trace it.

IFS= read -r __berth_nonce <"$BERTH_NONCE_FILE"
command -p rm -f -- "$BERTH_NONCE_FILE"
__berth_hold=$BERTH_NONCE_FILE.hold
unset BERTH_NONCE_FILE

__berth_mark() {
  emulate -L zsh -o no_xtrace
  local text=${${${2//\%/%25}//$'\n'/%0A}//$'\t'/%09}
  builtin printf '\033]6973;%s;%s;%s\a' "$__berth_nonce" "$1" "${text//[[:cntrl:]]/?}" >$TTY
  # The file is there while input that was meant for a program may be unread. It goes once that has been flushed.
  while [[ $1 == end* && -e $__berth_hold ]]; do command -p sleep 0.01; done
}

__berth_ready() { if [[ $CONTEXT == start ]]; then __berth_mark ready ''; fi }

__berth_start() { {
  __berth_mark 'start;' "${1:-$3}"
  __berth_has_ended=0
  sched +0 '{ __berth_install && : } 2>/dev/null'
} 2>/dev/null }

__berth_end() {
  local code=$?
  __berth_mark "end;$code" "$PWD"
  __berth_has_ended=1
  return $code
}

__berth_precmd() { { __berth_end || : } 2>/dev/null }

# Just before each prompt, since the user's files may have overwritten the hooks, at the start or by being read again.
__berth_install() {
  local code=$?
  emulate -L zsh
  if (( ! __berth_has_ended )); then __berth_mark "end;$code" "$PWD"; fi
  precmd_functions=(__berth_precmd ${precmd_functions:#__berth_precmd})
  preexec_functions=(${preexec_functions:#__berth_start} __berth_start)
  # A function of this name runs before all of that list.
  if (( ${+functions[precmd]} )) && [[ $functions[precmd] != *__berth_end* ]]; then
    functions[precmd]=$'{ __berth_end && : } 2>/dev/null\n'$functions[precmd]
  fi
  zmodload zsh/zle
  autoload -Uz add-zle-hook-widget
  add-zle-hook-widget line-init __berth_ready
  return $code
}

__berth_has_ended=0
zmodload -F zsh/sched b:sched && sched +0 '{ __berth_install && : } 2>/dev/null'
