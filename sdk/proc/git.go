package proc

// Git returns the Cmd that runs git in dir. Use it in place of a bare argv: an
// agent can write the files of a bare repository, whose config names programs,
// and this git opens none unasked. Nor does it prompt, page, or take its
// repository from the environment.
func Git(dir string, args ...string) Cmd {
	return Cmd{
		Argv: append([]string{"git", "--no-pager", "-c", "safe.bareRepository=explicit"}, args...),
		Dir:  dir,
		Env:  Environ(redirectsGit, "GIT_TERMINAL_PROMPT=0", "GIT_EDITOR=:"),
	}
}

// redirectsGit reports whether a variable would point git at another
// repository, or change what an argument means.
func redirectsGit(name string) bool {
	switch name {
	case "GIT_DIR",
		"GIT_WORK_TREE",
		"GIT_COMMON_DIR",
		"GIT_INDEX_FILE",
		"GIT_OBJECT_DIRECTORY",
		"GIT_NAMESPACE",
		"GIT_PREFIX",
		"GIT_LITERAL_PATHSPECS",
		"GIT_GLOB_PATHSPECS",
		"GIT_NOGLOB_PATHSPECS",
		"GIT_ICASE_PATHSPECS",
		"GIT_DIFF_OPTS":
		return true
	}
	return false
}
