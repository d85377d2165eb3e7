# Git runs this in place of a connection to a remote of the user's. See gitremote-helpers(7).
remote=$1
batch=
options=
newline='
'
while IFS= read -r line; do
	case $line in
	capabilities) printf 'fetch\npush\noption\nobject-format\n\n' ;;
	'option dry-run '* | 'option atomic '* | 'option push-option '* | 'option depth '* | 'option deepen-'*)
		options=$options$line$newline
		echo ok
		;;
	'option cas '* | 'option filter '* | 'option object-format'* | 'option force-if-includes '*) echo ok ;;
	'option '*) echo unsupported ;;
	list*) printf 'remote %s\n%s\n' "$remote" "$line" | ask || exit ;;
	'fetch '*) batch=$batch$line$newline ;;
	'push '*)
		spec=${line#push }
		spec=${spec#+}
		id=
		[ -z "${spec%:*}" ] || id=$(git rev-parse --verify "${spec%:*}" </dev/null) || exit
		batch="${batch}push $id ${spec##*:}$newline"
		;;
	'')
		[ -n "$batch" ] || exit 0
		printf 'remote %s\n%s%s' "$remote" "$options" "$batch" | ask || exit
		batch=
		;;
	esac
done
