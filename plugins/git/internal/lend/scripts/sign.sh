# Git runs this in place of gpg. The user's key stays outside the confinement.
case " $* " in
*' -bsau '*) { echo sign && cat; } | ask && printf '\n[GNUPG:] SIG_CREATED \n' >&2 ;;
*) exec gpg "$@" ;;
esac
