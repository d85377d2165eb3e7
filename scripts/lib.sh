# What install, dist and release share. Source it at the top of the repository.

module_path=github.com/lds/lds
all_plugins=$(ls plugins)

fail() {
	echo "error: $*" >&2
	exit 1
}

# needs_isolate succeeds for a module that runs code, which it can only with the isolate plugin.
needs_isolate() { [[ $1 =~ ^plugins/(git|recipe|sandbox|shell)$ ]]; }

# modules prints the folders of the host and of the plugins in a list, or "all", and of those that they need.
modules() {
	local list=${1//,/ } name
	[ "$list" = all ] && list=$(echo $all_plugins)
	for name in $list; do
		if needs_isolate "plugins/$name" && [[ " $list " != *" isolate "* ]]; then
			list+=" isolate"
		fi
	done
	echo host
	for name in $list; do
		[ -f "plugins/$name/go.mod" ] || fail "there is no plugin named $name; there are:" $all_plugins
		echo "plugins/$name"
	done
}

# binary_of prints the name of a module's program.
binary_of() { ls "$1/cmd"; }

# version_of prints a module's version: the one that was released from this
# commit, or else the commit itself.
version_of() {
	local tag
	if [ -z "$(git status --porcelain -- "$1" sdk internal 2>&1)" ]; then
		for tag in $(git tag --list "$1/v*" --sort=-version:refname); do
			# A release commit is two commits after the one that it was made from.
			if git rev-parse "$tag^{commit}" "$tag~2" | grep -qx "$(git rev-parse HEAD)"; then
				echo "${tag##*/}"
				return
			fi
		done
	fi
	echo "dev-$(git describe --always --dirty --exclude '*' 2>/dev/null || echo unknown)"
}

# build writes a module's program into a folder.
build() {
	go build -ldflags="-s -w -X $module_path/sdk/protocol.buildVersion=$(version_of "$1")" -o "$2/" "./$1/cmd/..."
}
