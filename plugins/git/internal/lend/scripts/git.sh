# This stands in front of git, for two reasons.
#
# Where no folder can be mounted over .git, it leads git to the private one. LDS_GIT_FOLDERS then
# has three lines for each checkout: its real git folder, its private one, and its top.
#
# Git cannot write a protected file, and would stop halfway to a commit in which one differs. So a command that
# goes to another commit treats those files as a sparse checkout does, and lds writes them when the run has ended.
# A clone at LDS_GIT_NEW_TOP, the top of a project with no repository, leaves them out by LDS_GIT_NEW_PATTERNS.
[ -x "$real_git" ] || real_git=/usr/bin/git

# read_command sets command, and counts the options before it.
read_command() {
	command= options=0 takes_value=
	for word; do
		case $takes_value$word in
		value*) takes_value= ;;
		-C | -c | --git-dir | --work-tree | --namespace | --config-env) takes_value=value ;;
		-v | -h | --version | --help | --exec-path | --*-path) return ;;
		-*) ;;
		*)
			command=$word
			return
			;;
		esac
		options=$((options + 1))
	done
}

# find_checkout prints the git folder and the top that git would use.
find_checkout() {
	all=$# taken=0
	for word; do
		[ $((taken += 1)) -gt "$options" ] || set -- "$@" "$word"
	done
	shift "$all"
	"$real_git" "$@" rev-parse --absolute-git-dir --show-toplevel 2>/dev/null
}

# names_new_top reports whether a word names LDS_GIT_NEW_TOP, from the folder that git will work in.
names_new_top() (
	taken=0 previous=
	for word; do
		if [ $((taken += 1)) -le "$options" ]; then
			[ "$previous" != -C ] || CDPATH='' cd -P -- "${word:-.}" 2>/dev/null || exit
		elif [ "$word" -ef "$LDS_GIT_NEW_TOP" ]; then
			exit 0
		fi
		previous=$word
	done
	exit 1
)

# clone_sparsely gives the clone its patterns through a template. Later commands of the run find them there too.
clone_sparsely() {
	held=$(ls -A "$LDS_GIT_NEW_TOP") || return
	template=$(mktemp -d) && mkdir "$template/hooks" "$template/info" "$template/lds" || return
	printf %s "$LDS_GIT_NEW_PATTERNS" >"$template/info/sparse-checkout" && : >"$template/lds/guarded" &&
		GIT_TEMPLATE_DIR=$template "$real_git" -c core.sparseCheckout=true -c core.sparseCheckoutCone=false "$@"
	status=$?
	rm -rf "$template"
	[ "$status" = 0 ] || [ -n "$held" ] || remove_failed_clone
	return "$status"
}

# remove_failed_clone takes back a clone whose checkout has failed, as on a protected link, which no pattern can name.
# Git would leave it with no index, so that the next commit deleted every file.
remove_failed_clone() (
	cd "$LDS_GIT_NEW_TOP" && [ -d .git ] && [ ! -e .git/index ] || exit
	# The names come from the folder, since a damaged commit's may lead out of it.
	for name in * .[!.]* ..?*; do
		[ "$name" = .git ] || ! "$real_git" --git-dir=.git rev-parse -q --verify "HEAD:$name" >/dev/null || rm -rf "./$name"
	done
	rm -rf .git
	echo "lds: the clone could not be checked out here, so it was removed. The user can make it" >&2
)

read_command "$@"
if [ "$command" = clone ] && [ -n "$LDS_GIT_NEW_TOP" ] && names_new_top "$@"; then
	clone_sparsely "$@"
	exit
fi
moves=
case $command in
'' | init | clone) exec "$real_git" "$@" ;;
switch | checkout | merge | rebase | pull | cherry-pick | revert | bisect) moves=yes ;;
reset) case " $* " in *' --hard '* | *' --keep '* | *' --merge '*) moves=yes ;; esac ;;
esac
[ -n "$moves" ] || [ -n "$LDS_GIT_FOLDERS" ] || exec "$real_git" "$@"
found=$(find_checkout "$@") || exec "$real_git" "$@"
newline='
'
git_dir=${found%%"$newline"*} top=${found#*"$newline"}

folders=$LDS_GIT_FOLDERS
while [ -z "$GIT_DIR" ] && [ -n "$folders" ]; do
	real=${folders%%"$newline"*} folders=${folders#*"$newline"}
	private=${folders%%"$newline"*} folders=${folders#*"$newline"}
	its_top=${folders%%"$newline"*} folders=${folders#*"$newline"}
	if [ "$git_dir" = "$real" ]; then
		git_dir=$private top=$its_top
		export GIT_DIR="$git_dir" GIT_WORK_TREE="$top"
	fi
done

at_top() { GIT_DIR=$git_dir GIT_WORK_TREE=$top "$real_git" -C "$top" "$@"; }
if [ -n "$moves" ] && [ -e "$git_dir/lds/guarded" ] && [ "$(at_top config --bool core.sparseCheckout)" != true ] &&
	true 2>/dev/null >"$git_dir/lds/skipping"; then
	if [ -s "$git_dir/lds/guarded" ]; then
		# Git must still see a file that someone has edited, so that it refuses to replace it.
		at_top update-index -q --refresh >/dev/null 2>&1
		at_top diff-files -z --name-only --diff-filter=MDT >"$git_dir/lds/skipping"
		at_top ls-files -z -ci -X "$git_dir/lds/guarded" | at_top update-index -z --skip-worktree --stdin 2>/dev/null
		at_top update-index -z --no-skip-worktree --stdin <"$git_dir/lds/skipping" 2>/dev/null
	fi
	set -- -c core.sparseCheckout=true -c core.sparseCheckoutCone=false -c sparse.expectFilesOutsideOfPatterns=true "$@"
fi
exec "$real_git" "$@"
