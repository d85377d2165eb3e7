module github.com/lds/lds/plugins/sandbox

go 1.26.0

require (
	github.com/aymanbagabas/go-udiff v0.4.2
	github.com/git-pkgs/gitignore v1.4.0
	github.com/lds/lds/sdk v0.0.0
	github.com/spf13/pflag v1.1.0
	golang.org/x/sys v0.51.0
)

require github.com/creack/pty v1.1.24 // indirect

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	golang.org/x/image v0.49.0
)

require (
	github.com/BurntSushi/toml v1.6.0 // indirect
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/fatih/color v1.13.0 // indirect
	github.com/gofrs/flock v0.13.2 // indirect
	github.com/golang/protobuf v1.5.4 // indirect
	github.com/hashicorp/go-hclog v1.6.3
	github.com/hashicorp/go-plugin v1.8.0 // indirect
	github.com/hashicorp/yamux v0.1.2 // indirect
	github.com/mattn/go-colorable v0.1.12 // indirect
	github.com/mattn/go-isatty v0.0.24 // indirect
	github.com/oklog/run v1.1.0 // indirect
	github.com/lds/lds/internal v0.0.0
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/text v0.45.0
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260921155816-b14227669459 // indirect
	google.golang.org/grpc v1.86.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace github.com/lds/lds/sdk => ../../sdk

replace github.com/lds/lds/internal => ../../internal
