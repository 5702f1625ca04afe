# berth's marks for bash. It reads the user's own files first, and changes none of them.
# It runs under whatever options those set, `set -u` and `set -a` among them, and on bash 3.2.

# A login shell reads no file of berth's choice except in POSIX mode, as $ENV. All that this mode changed is put back.
if [[ -n ${BERTH_POSIX+set} ]]; then
  set +o posix
  shopt -u inherit_errexit 2>/dev/null
  unset ENV
  [[ $(declare -p HISTFILE) == 'declare -x'* ]] || HISTFILE=~/.bash_history
  [[ $(declare -p MAILCHECK) == 'declare -ix'* ]] || MAILCHECK=60
  eval "$BERTH_POSIX"
fi

__berth_given=$'\n'
{
  IFS= read -r __berth_nonce
  while IFS= read -r __berth_line; do __berth_given+=$__berth_line$'\n'; done
} <"$BERTH_NONCE_FILE"
command -p rm -f -- "$BERTH_NONCE_FILE"
__berth_is_login=${BERTH_LOGIN-} __berth_hold=$BERTH_NONCE_FILE.hold __berth_update=$BERTH_NONCE_FILE.login
__berth_history=$BERTH_NONCE_FILE.history
unset BERTH_NONCE_FILE BERTH_LOGIN BERTH_POSIX __berth_line

if [[ -z $__berth_is_login ]]; then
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

# On Windows, as in Git Bash, $PWD is a path that only this shell knows. Asking for the real one is slow, so it is kept.
__berth_mark_end() {
  local directory=${PWD-}
  if [[ ${OSTYPE-} == msys || ${OSTYPE-} == cygwin ]]; then
    if [[ ${__berth_asked-} != "$directory" ]]; then
      __berth_asked=$directory
      __berth_answer=$(PATH=/usr/bin:${PATH-} command cygpath -w -- "$directory") || :
    fi
    directory=${__berth_answer-}
  fi
  __berth_mark "end;$1" "$directory"
}

# Takes a new login's values. A variable that no longer has the value that berth gave it is the user's from then on.
__berth_refresh() {
  [[ -e $__berth_update ]] && command -p mv -f -- "$__berth_update" "$__berth_update.taken" || return 0
  local line name given
  while IFS= read -r line; do
    name=${line%%=*}
    given=$'\n'$name=${!name-}$'\n'
    [[ $__berth_given == *"$given"* ]] || continue
    __berth_given=${__berth_given%%"$given"*}$'\n'$line$'\n'${__berth_given#*"$given"}
    if [[ $line == "$name=" ]]; then unset "$name" || :; else export "$name=${line#*=}" || :; fi
  done <"$__berth_update.taken"
  export -n __berth_given
  command -p rm -f -- "$__berth_update.taken"
}

# Adds a restored terminal's commands to the history, which bash has read by the first prompt. Appending them to
# /dev/null marks them as saved, so they do not reach the user's file again.
__berth_recall() {
  local file=$__berth_history line
  __berth_history=''
  [[ -e $file ]] || return 0
  while IFS= read -r -d '' line; do builtin history -s -- "$line" || :; done <"$file"
  builtin history -a /dev/null || :
  command -p rm -f -- "$file"
}

# bash-preexec, which atuin and others build on, has to stay first in PROMPT_COMMAND. So it calls the hook for the end.
__berth_has_preexec() { [[ ${PROMPT_COMMAND[*]-} == *__bp_precmd_invoke_cmd* ]]; }

__berth_precmd() { { __berth_mark_end "$?"; } 2>/dev/null; }

__berth_join_preexec() {
  [[ ${precmd_functions[0]-} != __berth_precmd ]] || return 0
  local name others=()
  for name in ${precmd_functions[@]+"${precmd_functions[@]}"}; do
    [[ $name == __berth_precmd ]] || others+=("$name")
  done
  precmd_functions=(__berth_precmd ${others[@]+"${others[@]}"})
  __berth_mark_end "$1"
}

# The newest history entry is this line only if history kept it. The daemon tells by its number.
__berth_start() {
  local status=$?
  # This is a subshell, which cannot set the shell's variables. The shell's trap runs just before the command.
  if [[ -e $__berth_update && $(trap -p URG) == *__berth_refresh* ]]; then builtin kill -URG $$; fi
  if [[ ${PROMPT_COMMAND[*]-} == *__berth_prompt* ]]; then
    __berth_mark "history;$status" "$(if [[ -o history ]]; then HISTTIMEFORMAT='' builtin history 1; fi)"
  else
    __berth_mark 'unhooked;' ''
  fi
}

# First in PROMPT_COMMAND, unless someone has since put something before it, and so changed `$?`.
__berth_end() {
  local status=$?
  if [[ ${PROMPT_COMMAND-} == "$__berth_first"* ]]; then __berth_mark_end "$status"; fi
  return "$status"
}

# Last in PROMPT_COMMAND, since prompt tools write PS1 anew for each line.
__berth_prompt() {
  local status=$? start='$({ __berth_start; } 2>/dev/null)' number='\!'
  if __berth_has_preexec; then
    __berth_join_preexec "$status"
  elif [[ ${PROMPT_COMMAND-} != "$__berth_first"* ]]; then
    __berth_mark_end "$status"
    __berth_go_first
  fi
  __berth_refresh
  [[ -z $__berth_history ]] || __berth_recall
  if [[ $__berth_has_ps0 != 1 ]]; then start='' number=late; fi
  # By way of variables, so that another shell which inherits PS1 shows nothing for it.
  local ready='${__berth_ready-}${__berth_ready:+'$number'}${__berth_close-}' more='${__berth_more-}'
  [[ ${PS1-} == *"$ready" ]] || PS1=${PS1:+${PS1//"$ready"/}}$ready
  [[ ${PS2-} == *"$more" ]] || PS2=${PS2-}$more
  [[ ${PS0-} == *"$start"* ]] || PS0=${PS0-}$start
  export -n PS0 PROMPT_COMMAND "${!__berth_@}"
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
    PROMPT_COMMAND=("$__berth_first" "$own" "${PROMPT_COMMAND[@]:__berth_rest}")
    __berth_rest=2
  else
    PROMPT_COMMAND=$__berth_first$'\n'$own
  fi
}

# bash-preexec's DEBUG trap would take berth's commands for the user's. It does nothing while its flag is set, and a
# redirection is the one place to set that without running a command first.
__berth_unseen() {
  local set='${__bp_inside_preexec+${BASH:__bp_inside_preexec=1:0}}' clear='${__bp_inside_preexec+$((__bp_inside_preexec=0))}'
  printf -v "$1" '{ %s "$_" && : "$_"; : %s "$_"; } 2>/dev/null%s' "$2" "\"$clear\"" "$set"
}

# Each keeps `$_`, sets off no ERR trap, and leaves no trace under `set -x`. The first also keeps `$?`.
__berth_first='{ __berth_end "$_" && : "$_"; } 2>/dev/null'
__berth_unseen __berth_last __berth_prompt
__berth_unseen __berth_trap __berth_refresh
unset -f __berth_unseen
__berth_rest=1
__berth_close=$'\a\002'
__berth_ready=$'\001\e]6973;;ready;'
__berth_more=$'\001\e]6973;;more;\a\002'

# The user's own commands stay where they are until the first prompt, at which some look for themselves there.
if ! shopt -q promptvars || ! (PROMPT_COMMAND='') 2>/dev/null; then
  __berth_mark 'unhooked;' ''
elif ((__berth_version >= 501)); then
  PROMPT_COMMAND=("${PROMPT_COMMAND[@]-}" "$__berth_last")
else
  PROMPT_COMMAND=${PROMPT_COMMAND-}$'\n'$__berth_last
fi
[[ -n $(trap -p URG) ]] || trap "$__berth_trap" URG
export -n "${!__berth_@}"
export -fn __berth_mark __berth_start __berth_end __berth_prompt __berth_go_first __berth_refresh \
  __berth_has_preexec __berth_precmd __berth_join_preexec __berth_recall __berth_mark_end
