# berth's marks for bash, read as --rcfile. It reads the user's own files first, and changes none of them.
# It runs under whatever options those set, `set -u` and `set -a` among them, and on bash 3.2.

IFS= read -r __berth_nonce <"$BERTH_NONCE_FILE"
command -p rm -f -- "$BERTH_NONCE_FILE"
__berth_login=${BERTH_LOGIN-}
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

# Without PS0, which came in 4.4, a command's start is told from its Enter.
: "${__berth_has_ps0:=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404))}"

__berth_mark() {
  local text=${2//\%/%25}
  text=${text//$'\n'/%0A}
  text=${text//$'\t'/%09}
  builtin printf '\033]6973;%s;%s;%s\a' "$__berth_nonce" "$1" "${text//[[:cntrl:]]/?}"
}

# The newest history entry is this line only if history kept it. The daemon tells by its number.
__berth_start() {
  __berth_mark "history;$?" "$([[ -o history ]] && HISTTIMEFORMAT='' builtin history 1)"
}

# First in PROMPT_COMMAND. It hands `$?` on, and keeps `$_` by being given it.
__berth_end() {
  local status=$?
  __berth_mark "end;$status" "${PWD-}"
  return "$status"
}

# Last in PROMPT_COMMAND, since prompt tools write PS1 anew for each line.
__berth_prompt() {
  local status=$? ready='\[\e]6973;;ready;\!\a\]' more='\[\e]6973;;more;\a\]' start='$(__berth_start)'
  [[ $__berth_has_ps0 == 1 ]] && shopt -q promptvars || ready='\[\e]6973;;ready;late\a\]' start=''
  [[ ${PS1-} == *"$ready" ]] || PS1=${PS1:+${PS1//"$ready"/}}$ready
  [[ ${PS2-} == *"$more" ]] || PS2=${PS2-}$more
  [[ ${PS0-} == *"$start"* ]] || PS0=${PS0-}$start
  export -n PS0 PROMPT_COMMAND
  return "$status"
}

if [[ $(declare -p PROMPT_COMMAND 2>/dev/null) == 'declare -a'* ]] && ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
  PROMPT_COMMAND=('__berth_end "$_"' ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"} '__berth_prompt "$_"')
else
  PROMPT_COMMAND='__berth_end "$_"'$'\n'${PROMPT_COMMAND-}$'\n''__berth_prompt "$_"'
fi
export -n __berth_nonce __berth_login __berth_has_ps0
export -fn __berth_mark __berth_start __berth_end __berth_prompt
