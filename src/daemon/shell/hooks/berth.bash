# berth's marks for bash, read as --rcfile. It reads the user's own files first, and changes none of them.
# It runs under whatever options those set, `set -u` and `set -a` among them, and on bash 3.2.

IFS= read -r __berth_nonce <"$BERTH_NONCE_FILE"
command -p rm -f -- "$BERTH_NONCE_FILE"
__berth_login=${BERTH_LOGIN-} __berth_hold=$BERTH_NONCE_FILE.hold
unset BERTH_NONCE_FILE BERTH_LOGIN

if [[ -z $__berth_login ]]; then
  [[ -r ~/.bashrc ]] && . ~/.bashrc
else
  [[ -r /etc/profile ]] && . /etc/profile
  if [[ -r ~/.bash_profile ]]; then . ~/.bash_profile
  elif [[ -r ~/.bash_login ]]; then . ~/.bash_login
  elif [[ -r ~/.profile ]]; then . ~/.profile
  fi
fi

__berth_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
# Without PS0, which came in 4.4, a command's start is told from its Enter.
: "${__berth_has_ps0:=$((__berth_version >= 404))}"

# Straight to the tty, wherever the shell's own output has been sent.
__berth_mark() {
  local text=${2//\%/%25}
  text=${text//$'\n'/%0A}
  text=${text//$'\t'/%09}
  builtin printf '\033]6973;%s;%s;%s\a' "$__berth_nonce" "$1" "${text//[[:cntrl:]]/?}" >|/dev/tty
  # The file is there while input that was meant for a program may be unread. It goes once that has been flushed.
  while [[ $1 == end* && -e $__berth_hold ]]; do command -p sleep 0.01; done
}

# The newest history entry is this line only if history kept it. The daemon tells by its number.
__berth_start() {
  local status=$?
  if [[ ${PROMPT_COMMAND[*]-} == *__berth_prompt* ]]; then
    __berth_mark "history;$status" "$(if [[ -o history ]]; then HISTTIMEFORMAT='' builtin history 1; fi)"
  else
    __berth_mark 'unhooked;' ''
  fi
}

# First in PROMPT_COMMAND, unless someone has since put something before it, and so changed `$?`.
__berth_end() {
  local status=$?
  if [[ ${PROMPT_COMMAND-} == "$__berth_first"* ]]; then __berth_mark "end;$status" "${PWD-}"; fi
  return "$status"
}

# Last in PROMPT_COMMAND, since prompt tools write PS1 anew for each line.
__berth_prompt() {
  local status=$? start='$({ __berth_start; } 2>/dev/null)' number='\!'
  if [[ ${PROMPT_COMMAND-} != "$__berth_first"* ]]; then
    __berth_mark "end;$status" "${PWD-}"
    __berth_go_first
  fi
  if [[ $__berth_has_ps0 != 1 ]]; then start='' number=late; fi
  # By way of variables, so that another shell which inherits PS1 shows nothing for it.
  local ready='${__berth_ready-}${__berth_ready:+'$number'}${__berth_close-}' more='${__berth_more-}'
  [[ ${PS1-} == *"$ready" ]] || PS1=${PS1:+${PS1//"$ready"/}}$ready
  [[ ${PS2-} == *"$more" ]] || PS2=${PS2-}$more
  [[ ${PS0-} == *"$start"* ]] || PS0=${PS0-}$start
  export -n PS0 PROMPT_COMMAND
  return "$status"
}

# From 5.1 each element of the array gets `$?` and PIPESTATUS afresh, and a plain assignment replaces only the first.
# The user's own first element is kept second, and takes over whatever is assigned in place of ours.
__berth_go_first() {
  local own=${PROMPT_COMMAND-} before after
  if [[ $own == *"$__berth_first"* ]]; then
    before=${own%%"$__berth_first"*} after=${own#*"$__berth_first"}
    own=$before:$after
    if ((__berth_version >= 501)); then own=$before${PROMPT_COMMAND[1]:-:}$after; fi
  fi
  if ((__berth_version >= 501)); then
    PROMPT_COMMAND=("$__berth_first" "$own" "${PROMPT_COMMAND[@]:2}")
  else
    PROMPT_COMMAND=$__berth_first$'\n'$own
  fi
}

# Each keeps `$?` and `$_`, sets off no ERR trap, and leaves no trace under `set -x`.
__berth_first='{ __berth_end "$_" && : "$_"; } 2>/dev/null'
__berth_last='{ __berth_prompt "$_" && : "$_"; } 2>/dev/null'
__berth_close=$'\a\002'
__berth_ready=$'\001\e]6973;;ready;'
__berth_more=$'\001\e]6973;;more;\a\002'

if ! shopt -q promptvars || ! (PROMPT_COMMAND='') 2>/dev/null; then
  __berth_mark 'unhooked;' ''
elif ((__berth_version >= 501)); then
  PROMPT_COMMAND=("$__berth_first" "${PROMPT_COMMAND[@]-}" "$__berth_last")
else
  PROMPT_COMMAND=$__berth_first$'\n'${PROMPT_COMMAND-}$'\n'$__berth_last
fi
export -n "${!__berth_@}"
export -fn __berth_mark __berth_start __berth_end __berth_prompt __berth_go_first
