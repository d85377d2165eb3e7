package store_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lds/lds/sdk/store"
)

// What must outlast a call is kept on disk. Update is safe when other hosts run the same plugin.
func ExampleFile_Update() {
	stateDir, _ := os.MkdirTemp("", "example") // a handler uses Session.StateDir
	defer func() { _ = os.RemoveAll(stateDir) }()
	type counts struct {
		Calls int `json:"calls"`
	}
	file := store.File[counts]{Path: filepath.Join(stateDir, "mine", "counts.json"), Version: 1}

	for range 3 {
		err := file.Update(context.Background(), func(c *counts) error {
			c.Calls++
			return nil
		})
		if err != nil {
			fmt.Println(err)
		}
	}
	fmt.Println(file.Read())
	// Output: {3} <nil>
}
