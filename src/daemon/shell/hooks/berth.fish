# berth's marks for fish, read by --init-command after the user's own configuration.

read -g __berth_nonce <$BERTH_NONCE_FILE
command rm -f -- $BERTH_NONCE_FILE
set -g __berth_hold $BERTH_NONCE_FILE.hold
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

function __berth_start --on-event fish_preexec
    __berth_mark 'start;' $argv[1]
end

function __berth_end --on-event fish_postexec
    __berth_mark "end;$status" $PWD
end

# A prompt tool may define fish_prompt anew at any time.
function __berth_wrap_prompt --on-event fish_prompt
    __berth_mark 'end;' $PWD
    functions fish_prompt | string match -q '*__berth_own_prompt*'; and return
    functions -e __berth_own_prompt
    functions -c fish_prompt __berth_own_prompt
    function fish_prompt
        printf '%s\e]6973;;ready;\a' (__berth_own_prompt | string collect -a)
    end
end
