package queue

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/lds/lds/sdk"
	"github.com/lds/lds/sdk/store"
)

const maxScreenshot = 5 << 20

func screenshotDir(id string) string { return path.Join("screenshots", id) }

func (q *Queue) storeScreenshots(id string, results []StepResult) error {
	for i, r := range results {
		if r.PNG == nil {
			continue
		}
		name := path.Join(screenshotDir(id), fmt.Sprintf("step-%d.png", r.Index))
		if err := store.WriteFile(q.path(Results, name), r.PNG, privateFile); err != nil {
			return err
		}
		results[i].Screenshot = path.Join(string(Results), name)
	}
	return nil
}

func (q *Queue) removeScreenshots(id string) error {
	return os.RemoveAll(q.path(Results, screenshotDir(id)))
}

// Screenshot reads the image at a step's screenshot_path, which must stay in the queue.
func (q *Queue) Screenshot(name string) (mimeType string, data []byte, err error) {
	root, err := os.OpenRoot(q.Dir)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = root.Close() }()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if os.IsNotExist(err) {
		return "", nil, sdk.Errorf(sdk.CodeNotFound, "the screenshot %q is not in %s", name, q.Dir)
	} else if err != nil {
		return "", nil, sdk.Errorf(sdk.CodePathNotAllowed, "the screenshot cannot be read inside the queue: %w", err)
	}
	defer func() { _ = file.Close() }()
	data, err = io.ReadAll(io.LimitReader(file, maxScreenshot+1))
	switch mimeType = http.DetectContentType(data); {
	case err != nil, !strings.HasPrefix(mimeType, "image/"):
		return "", nil, sdk.Errorf(sdk.CodePathNotAllowed, "%q is not an image", name)
	case len(data) > maxScreenshot:
		return "", nil, sdk.Errorf(sdk.CodeTooLarge, "%q is over %d MiB; open it in %s", name, maxScreenshot>>20, q.Dir)
	}
	return mimeType, data, nil
}
