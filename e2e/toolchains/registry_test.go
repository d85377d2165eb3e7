//go:build toolchains && linux

package toolchains

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// A registry is a web proxy that has one package, named greeting, for each package manager.
// Each has a host of its own, so a request gets here only through lds's proxy.
type registry struct {
	*httptest.Server
	// downloads counts the packages that were served.
	downloads atomic.Int64
}

func newRegistry(t *testing.T) *registry {
	served := served()
	r := &registry{}
	serve := func(w http.ResponseWriter, request *http.Request) {
		address := request.Host + request.URL.Path
		if rest, isPrivate := strings.CutPrefix(address, "private.test/"); isPrivate {
			if !strings.Contains(request.Header.Get("Authorization"), token) {
				http.Error(w, `{"error":"log in"}`, http.StatusUnauthorized)
				return
			}
			address = "npm.test/" + rest
		}
		data, ok := served[strings.Replace(address, ":80/", "/", 1)]
		if !ok {
			http.NotFound(w, request)
			return
		}
		if bytes.HasPrefix(data, []byte("PK")) || bytes.HasPrefix(data, []byte("\x1f\x8b")) {
			r.downloads.Add(1)
		}
		w.Header().Set("Cache-Control", "max-age=3600")
		_, _ = w.Write(data)
	}
	direct := httptest.NewServer(http.HandlerFunc(serve))
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodConnect {
			tunnel(w, direct)
		} else {
			serve(w, request)
		}
	}))
	t.Cleanup(direct.Close)
	t.Cleanup(r.Close)
	return r
}

// tunnel answers a CONNECT, which some programs send for plain HTTP too.
func tunnel(w http.ResponseWriter, to *httptest.Server) {
	server, err := net.Dial("tcp", to.Listener.Addr().String())
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	_, _ = io.Copy(server, buffered)
}

func served() map[string][]byte {
	const wheel, maven = "greeting-1.0-py3-none-any.whl", "maven.test/example/greeting/1.0/greeting-1.0"
	npm := tarball(files{
		"package/package.json": `{"name":"greeting","version":"1.0.0","bin":{"greet":"index.js"}}`,
		"package/index.js":     "#!/usr/bin/env node\nconsole.log('hello from npm')",
	})
	npmHash := sha512.Sum512(npm)
	crate := tarball(files{
		"greeting-1.0.0/Cargo.toml": "[package]\nname = 'greeting'\nversion = '1.0.0'\nedition = '2021'\n",
		"greeting-1.0.0/src/lib.rs": `pub const TEXT: &str = "hello from cargo";`,
	})
	const goMod = "module example.test/greet\n"
	return map[string][]byte{
		"npm.test/greeting": fmt.Appendf(nil, `{"name":"greeting","dist-tags":{"latest":"1.0.0"},
			"time":{"1.0.0":"2020-01-01T00:00:00Z"},"versions":{"1.0.0":{"name":"greeting","version":"1.0.0",
			"bin":{"greet":"index.js"},"dist":{"tarball":"http://npm.test/greeting/-/greeting-1.0.0.tgz",
			"shasum":"%x","integrity":"sha512-%s"}}}}`, sha1.Sum(npm), base64.StdEncoding.EncodeToString(npmHash[:])),
		"npm.test/greeting/-/greeting-1.0.0.tgz": npm,

		"go.test/example.test/greet/@v/list":        []byte("v1.0.0\n"),
		"go.test/example.test/greet/@v/v1.0.0.info": []byte(`{"Version":"v1.0.0"}`),
		"go.test/example.test/greet/@v/v1.0.0.mod":  []byte(goMod),
		"go.test/example.test/greet/@v/v1.0.0.zip": zipped(files{
			"example.test/greet@v1.0.0/go.mod":  goMod,
			"example.test/greet@v1.0.0/main.go": "package main\nfunc main() { println(`hello from go`) }\n",
		}),

		"pypi.test/simple/greeting/": []byte(`<!DOCTYPE html><a href="/` + wheel + `">` + wheel + `</a>`),
		"pypi.test/" + wheel: zipped(files{
			"greeting.py":                             "def main(): print('hello from python')\n",
			"greeting-1.0.dist-info/METADATA":         "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
			"greeting-1.0.dist-info/WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"greeting-1.0.dist-info/entry_points.txt": "[console_scripts]\ngreeting = greeting:main\n",
			"greeting-1.0.dist-info/RECORD":           "",
		}),

		maven + ".pom": []byte(`<project><modelVersion>4.0.0</modelVersion><groupId>example</groupId>
			<artifactId>greeting</artifactId><version>1.0</version><packaging>pom</packaging></project>`),
		maven + ".jar": zipped(files{"hello.txt": "hello"}),

		"cargo.test/config.json": []byte(`{"dl":"http://cargo.test/crates"}`),
		"cargo.test/gr/ee/greeting": fmt.Appendf(nil,
			`{"name":"greeting","vers":"1.0.0","deps":[],"features":{},"yanked":false,"cksum":"%x"}`, sha256.Sum256(crate)),
		"cargo.test/crates/greeting/1.0.0/download": crate,
	}
}

func tarball(contents files) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for name, text := range contents {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(text))})
		_, _ = io.WriteString(archive, text)
	}
	_, _ = archive.Close(), compressed.Close()
	return out.Bytes()
}

func zipped(contents files) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range contents {
		file, _ := archive.Create(name)
		_, _ = io.WriteString(file, text)
	}
	_ = archive.Close()
	return out.Bytes()
}
