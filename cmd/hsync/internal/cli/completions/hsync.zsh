#compdef hsync
# Completion for hsync in zsh. Put it on fpath as _hsync, or after compinit run: source <(hsync completion zsh)
_hsync() {
	local line program=${(Q)words[1]}
	local -a choices
	for line in ${(f)"$(${program/#\~/$HOME} __complete "${(@Q)words[2,CURRENT-1]}" "_${(Q)PREFIX}" 2>/dev/null)"}; do
		if [[ $line == :files ]]; then
			compset -P 1 '--*='
			_files
			return
		fi
		choices+=("${line/$'\t'/:}")
	done
	_describe hsync choices
}

if [[ ${funcstack[1]} == _hsync ]]; then
	_hsync "$@"
else
	compdef _hsync hsync
fi
