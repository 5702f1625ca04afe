# berth's marks for zsh. Standard error is closed off around each hook, so that `set -x` does not trace it.

__berth_given=("${(@f)$(<$BERTH_NONCE_FILE)}")
__berth_nonce=${__berth_given[1]}
command -p rm -f -- "$BERTH_NONCE_FILE"
__berth_hold=$BERTH_NONCE_FILE.hold __berth_update=$BERTH_NONCE_FILE.login __berth_history=$BERTH_NONCE_FILE.history
unset BERTH_NONCE_FILE

__berth_mark() {
  emulate -L zsh -o no_xtrace
  local text=${${${2//\%/%25}//$'\n'/%0A}//$'\t'/%09}
  builtin printf '\033]6973;%s;%s;%s\a' "$__berth_nonce" "$1" "${text//[[:cntrl:]]/?}" >$TTY
  # The file is there while input that was meant for a program may be unread. It goes once that has been flushed.
  while [[ $1 == end* && -e $__berth_hold ]]; do command -p sleep 0.01; done
}

# Takes a new login's values. A variable that no longer has the value that berth gave it is the user's from then on.
__berth_refresh() {
  emulate -L zsh -o no_xtrace
  [[ -e $__berth_update ]] && command -p mv -f -- $__berth_update $__berth_update.taken || return 0
  local line name given index
  for line in ${(f)"$(<$__berth_update.taken)"}; do
    name=${line%%=*}
    given=$name=${(P)name}
    index=${__berth_given[(Ie)$given]}
    (( index )) && [[ ${(Pt)name} != *readonly* ]] || continue
    __berth_given[index]=$line
    if [[ $line == "$name=" ]]; then unset $name; else export $line; fi
  done
  command -p rm -f -- $__berth_update.taken
}

# With vi's keys a line may start in command mode.
__berth_ready() {
  [[ $CONTEXT == start ]] || return 0
  local keys=
  if [[ $KEYMAP == vi* || $(builtin bindkey -lL main) == *vi* ]]; then keys=vi; fi
  __berth_mark ready "$keys"
}

__berth_start() { {
  __berth_refresh
  __berth_mark 'start;' "${1:-$3}"
  __berth_has_ended=0
  sched +0 '{ __berth_install && : } 2>/dev/null'
} 2>/dev/null }

__berth_end() {
  local code=$?
  __berth_mark "end;$code" "$PWD"
  __berth_refresh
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
  # A restored terminal's commands. zsh does not save again what it has read from a file.
  if [[ -n $__berth_history && -e $__berth_history ]]; then
    builtin fc -R $__berth_history
    command -p rm -f -- $__berth_history
  fi
  __berth_history=
  zmodload zsh/zle
  autoload -Uz add-zle-hook-widget
  add-zle-hook-widget line-init __berth_ready
  return $code
}

__berth_has_ended=0
zmodload -F zsh/sched b:sched && sched +0 '{ __berth_install && : } 2>/dev/null'
