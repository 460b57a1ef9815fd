# Completion for hsync in bash 3.2 and later. Load it with: eval "$(hsync completion bash)"
_hsync() {
	local rest=${COMP_LINE:0:COMP_POINT} words=() word='' i line
	# Bash also cuts words at = and :, so join what no space divides.
	for ((i = 1; i <= COMP_CWORD; i++)); do
		rest=${rest#*"${COMP_WORDS[i - 1]}"}
		if [[ $rest == [[:space:]]* ]]; then
			((i == 1)) || words+=("$word")
			word=''
		fi
		rest=${rest#"${rest%%[![:space:]]*}"}
		word+=${rest:0:${#COMP_WORDS[i]}}
	done

	COMPREPLY=()
	while IFS= read -r line; do
		[[ $line == :files ]] && return
		# Only the part after the last cut, which is $2, gets replaced.
		line=${line%%$'\t'*}
		COMPREPLY+=("${line:${#word}-${#2}}")
	done < <("${1/#\~/$HOME}" __complete ${words[@]+"${words[@]}"} "_$word" 2>/dev/null)
	compopt +o default 2>/dev/null
}
complete -o default -F _hsync hsync
