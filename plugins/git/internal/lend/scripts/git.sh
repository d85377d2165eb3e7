# Where no folder can be mounted over .git, this leads git to the private one.
# LDS_GIT_FOLDERS has three lines for each checkout: its real git folder, its private one, and its top.

# found prints the git folder that git would use, given the options before its command.
found() {
	left=$#
	takes_value=
	while [ "$left" -gt 0 ]; do
		word=$1
		case $takes_value$word in
		value*) takes_value= ;;
		-C | -c | --git-dir | --work-tree | --namespace | --config-env) takes_value=value ;;
		-v | -h | --version | --help | --exec-path | --*-path | init | clone) return ;;
		-*) ;;
		*) break ;;
		esac
		shift
		set -- "$@" "$word"
		left=$((left - 1))
	done
	shift "$left"
	"$real_git" "$@" rev-parse --absolute-git-dir 2>/dev/null
}

if [ -z "$GIT_DIR" ] && git_dir=$(found "$@") && [ -n "$git_dir" ]; then
	folders=$LDS_GIT_FOLDERS
	newline='
'
	while [ -n "$folders" ]; do
		real=${folders%%"$newline"*} folders=${folders#*"$newline"}
		private=${folders%%"$newline"*} folders=${folders#*"$newline"}
		top=${folders%%"$newline"*} folders=${folders#*"$newline"}
		[ "$git_dir" != "$real" ] || export GIT_DIR="$private" GIT_WORK_TREE="$top"
	done
fi
exec "$real_git" "$@"
