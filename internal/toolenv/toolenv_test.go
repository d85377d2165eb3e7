package toolenv

import "testing"

func TestOnlyToolchainVariablesPass(t *testing.T) {
	for variable, want := range map[string]bool{
		"JAVA_HOME": true, "VIRTUAL_ENV": true, "LC_ALL": true, "ASDF_NODEJS_VERSION": true, "MISE_DATA_DIR": true,
		"MISE_GITHUB_TOKEN": false, "MISE_VERSION": false, "HTTPS_PROXY": false, "PATHS": false, "": false,
	} {
		if Passes(variable) != want {
			t.Errorf("Passes(%q) is not %t", variable, want)
		}
	}
}
