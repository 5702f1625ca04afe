# berth's marks for fish, read by --init-command after the user's own configuration.

set -g __berth_given (string match '*' <$BERTH_NONCE_FILE)
set -g __berth_nonce $__berth_given[1]
command rm -f -- $BERTH_NONCE_FILE
set -g __berth_hold $BERTH_NONCE_FILE.hold
set -g __berth_update $BERTH_NONCE_FILE.login
if test -e $BERTH_NONCE_FILE.history
    # Newest first.
    set -g __berth_history (string split0 <$BERTH_NONCE_FILE.history)[-1..1]
    command rm -f -- $BERTH_NONCE_FILE.history
end
set -e BERTH_NONCE_FILE

function __berth_mark -a kind text
    set -l fish_trace
    set -l lines (string replace -a % %25 -- $text | string replace -a \t %09 | string replace -ra '[[:cntrl:]]' '?')
    printf '\e]6973;%s;%s;%s\a' $__berth_nonce $kind (string join %0A -- $lines; or true)
    # The file is there while input that was meant for a program may be unread. It goes once that has been flushed.
    while test -e $__berth_hold; and string match -q 'end*' $kind
        command sleep 0.01
    end
end

# Takes a new login's values. A variable that no longer has the value that berth gave it is the user's from then on.
function __berth_refresh
    set -l fish_trace
    test -e $__berth_update; and command mv -f -- $__berth_update $__berth_update.taken; or return 0
    for line in (string match '*' <$__berth_update.taken)
        set -l pair (string split -m 1 = -- $line)
        set -l name $pair[1]
        set -l index (contains -i -- "$name=$$name" $__berth_given); or continue
        set __berth_given[$index] $line
        if test -n "$pair[2]"
            set -gx $name $pair[2]
        else
            set -eg $name
        end
    end
    command rm -f -- $__berth_update.taken
end

function __berth_start --on-event fish_preexec
    __berth_refresh
    __berth_mark 'start;' $argv[1]
end

function __berth_end --on-event fish_postexec
    __berth_mark "end;$status" $PWD
end

# A prompt tool may define fish_prompt anew at any time.
function __berth_wrap_prompt --on-event fish_prompt
    __berth_mark 'end;' $PWD
    __berth_refresh
    functions fish_prompt | string match -q '*__berth_own_prompt*'; and return
    functions -e __berth_own_prompt
    functions -c fish_prompt __berth_own_prompt
    function fish_prompt
        # With vi's keys a line may start in command mode.
        printf '\e]6973;;prompt\a%s\e]6973;;ready;%s\a' (__berth_own_prompt | string collect -a) \
            (string match -r 'vi|hybrid' -- "$fish_key_bindings" >/dev/null; and echo vi)
    end
end

# fish can add to its history only through the file that all its shells share. So in a restored terminal, Up on an empty
# line first steps through that terminal's own commands, and goes on to fish's history after the oldest.
if set -q __berth_history[1]; and functions -q up-or-search; and functions -q down-or-search
    set -g __berth_steps 0
    functions -c up-or-search __berth_own_up
    functions -c down-or-search __berth_own_down

    function __berth_step -a by
        set -l line (commandline | string collect)
        commandline --search-mode; or commandline --paging-mode; and return 1
        if test -z "$line"
            set __berth_steps 0
        else if test $__berth_steps -eq 0; or test "$line" != "$__berth_history[$__berth_steps]"
            return 1
        end
        set -l steps (math $__berth_steps + $by)
        test $steps -ge 0; or return 1
        set __berth_steps $steps
        if test $steps -ge 1 -a $steps -le (count $__berth_history)
            commandline -r -- $__berth_history[$steps]
        else
            commandline -r ''
            set __berth_steps 0
            test $steps -eq 0
        end
    end

    function up-or-search
        __berth_step 1; or __berth_own_up $argv
    end

    function down-or-search
        __berth_step -1; or __berth_own_down $argv
    end

    function __berth_remember --on-event fish_preexec
        string match -q ' *' -- $argv[1]; or test "$argv[1]" = "$__berth_history[1]"; or set -p __berth_history $argv[1]
    end
end
