# Completion for hsync in fish. Load it with: hsync completion fish | source
function __hsync_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~' -- $HOME $words[1])
    set -e words[1]
    set -l choices ($program __complete $words "_$word" 2>/dev/null)
    if test "$choices[1]" = :files
        # For a command that it does not know, fish offers files.
        complete -C "__hsync_unknown $word"
    else
        string join \n -- $choices
    end
end
complete -c hsync -f -a '(__hsync_complete)'
