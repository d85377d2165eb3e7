
# ask hands its input to lds, which runs outside the confinement, and prints the answer.
ask() {
	calls=$(git rev-parse --git-common-dir)/lds/calls
	mkdir -p "$calls" && call=$(mktemp -d "$calls/XXXXXXXX") && cat >"$call/draft" && mv "$call/draft" "$call/ask" || return
	silence=0
	until [ -e "$call/status" ]; do
		if [ -e "$call/beat" ]; then
			rm -f "$call/beat"
			silence=0
		elif [ $((silence += 1)) -gt 1000 ]; then
			echo "lds: the git plugin does not answer. Run the command again" >&2
			rm -rf "$call"
			return 1
		fi
		sleep 0.02
	done
	cat "$call/err" >&2 # first, since git goes on, and prints, as soon as it has the answer
	cat "$call/out"
	read -r status <"$call/status"
	rm -rf "$call"
	return "$status"
}

