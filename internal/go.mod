module github.com/lds/lds/internal

go 1.26.0

require github.com/lds/lds/sdk v0.0.0

replace github.com/lds/lds/sdk => ../sdk
