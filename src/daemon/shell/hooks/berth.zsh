# berth's marks for zsh.

IFS= read -r __berth_nonce <"$BERTH_NONCE_FILE"
command -p rm -f -- "$BERTH_NONCE_FILE"
unset BERTH_NONCE_FILE

__berth_mark() {
  emulate -L zsh
  local text=${${${2//\%/%25}//$'\n'/%0A}//$'\t'/%09}
  builtin printf '\033]6973;%s;%s;%s\a' "$__berth_nonce" "$1" "${text//[[:cntrl:]]/?}" >$TTY
}

__berth_start() { __berth_mark 'start;' "${1:-$3}" }
__berth_end() { __berth_mark "end;$?" "$PWD" }
__berth_ready() { if [[ $CONTEXT == start ]]; then __berth_mark ready ''; fi }

# Just before the first prompt, when the user's files can no longer overwrite the lists of hooks.
__berth_install() {
  emulate -L zsh
  precmd_functions=(__berth_end $precmd_functions)
  preexec_functions+=(__berth_start)
  zmodload zsh/zle
  autoload -Uz add-zle-hook-widget
  add-zle-hook-widget line-init __berth_ready
  __berth_end
}

zmodload -F zsh/sched b:sched && sched +0 __berth_install
