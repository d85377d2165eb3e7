package starter

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A server is one that tests may need. A landing's checks have a loopback of their own, on which nothing listens.
type server struct {
	name string
	// client matches a manifest that depends on a library for it, and image the start of its container's name.
	client, image string
}

var servers = []server{
	{"Postgres", `jackc/pgx|lib/pq|driver/postgres|psycopg|asyncpg|"(pg|postgres)"`, `postg|pgvector`},
	{"MySQL", `(?i)mysql`, `mysql|mariadb`},
	{"MongoDB", `mongo`, `mongo`},
	{"Redis", `redis`, `redis|valkey`},
}

// withServers returns t for a project whose manifests have the given text. It starts Postgres where the project's
// files say how, and otherwise tells of each server that the tests need. prefix goes before a Python tool.
func (f folder) withServers(t test, manifests, prefix string) test {
	containers := strings.Join(append(f.top().readAll("*compose*.y*ml"), f.read("Makefile")), "\n")
	var needed, used []string
	for _, s := range servers {
		if !regexp.MustCompile(s.client).MatchString(manifests) {
			continue
		}
		image := `(image: *["']?|docker run .* )([\w.-]+/)*(` + s.image + `)`
		hasContainer := regexp.MustCompile(image).MatchString(containers)
		isInCI := f.ciRuns(image) || hasContainer && f.ciRuns(`docker[ -]compose.* up`, `test`)
		if !isInCI && !hasContainer {
			continue
		}
		name := s.name
		if name == "Postgres" {
			script, lack := f.postgres(prefix)
			if lack == "" {
				t.before = append(t.before, script)
				t.remark = "Unless Postgres answers already, as it never does in a landing, the tests get a new one."
				continue
			}
			name += " (" + lack + ")"
		}
		if isInCI {
			needed = append(needed, name)
		} else {
			used = append(used, name)
		}
	}
	const why = "A landing reaches no server that its own commands do not start."
	if len(needed) > 0 && t.onlyWhen == "" {
		t.onlyWhen = "CI runs these tests with " + strings.Join(needed, " and ") + ".\n" + why +
			"\nOnce this command starts that, or leaves out the tests that need it"
	} else if len(used) > 0 {
		t.remark = strings.TrimSpace(t.remark + "\nIf the tests need " + strings.Join(used, " or ") +
			", make this command start it.\n" + why)
	}
	return t
}

// startPostgres takes the port, the user, the database, and the command that makes its tables.
const startPostgres = `if ! pg_isready -q -h localhost -p %[1]s; then
  data=$(mktemp -d)
  trap 'pg_ctl -s -D "$data" -m immediate stop || true; rm -rf "$data"' EXIT
  trap 'exit 1' INT TERM
  initdb -D "$data" -U %[2]s -A trust -E UTF8 --no-locale --no-sync >/dev/null
  pg_ctl -s -D "$data" -l "$data/log" -o "-F -p %[1]s -k $data" start
%[3]s  %[4]s
fi`

var (
	// These take only plain names, which are safe in a script.
	localPostgresURL = regexp.MustCompile(`(?m)^[^#\n]*\bpostgres(?:ql)?(?:\+\w+)?://(\w[\w-]*)(?::[^@\s]*)?@` +
		`(?:localhost|127\.0\.0\.1)(?::(\d+))?/(\w[\w-]*)(?:[?"'\s]|$)`)
	postgresSetting = regexp.MustCompile(`(?m)^(?:export )?POSTGRES_(\w+)=["']?(\w[\w.-]*)["']?\s*$`)
	upMigration     = regexp.MustCompile(`^\w[\w./-]*\.up\.sql$`)
)

// postgres returns the script that starts and migrates the project's database, or else what is lacking for that.
func (f folder) postgres(prefix string) (script, lack string) {
	port, user, database := f.localDatabase()
	if database == "" {
		return "", "no committed .env file or Makefile names a database on localhost"
	}
	to := fmt.Sprintf("-h localhost -p %s -U %s %s", port, user, database)
	create, migrate := "  createdb "+to+"\n", ""
	if database == "postgres" {
		create = ""
	}
	if f.has("alembic.ini") {
		migrate = prefix + "alembic upgrade head"
	} else if first := f.find(upMigration); first != "" {
		migrate = fmt.Sprintf(`for file in $(ls %s/*.up.sql | sort -V); do psql -Xq -v ON_ERROR_STOP=1 %s -f "$file"; done`,
			filepath.Dir(first), to)
	} else {
		return "", "there is no alembic.ini or *.up.sql to make its tables"
	}
	script = fmt.Sprintf(startPostgres, port, user, create, migrate)
	if isInstalled("initdb") {
		return script, ""
	}
	if found, _ := filepath.Glob(debianPostgres + "/initdb"); len(found) > 0 {
		return "for bin in " + debianPostgres + "; do PATH=$PATH:$bin; done\n" + script, ""
	}
	return "", "its initdb is not installed"
}

// debianPostgres matches the folders in which Debian and Ubuntu keep the server's programs, off the PATH.
var debianPostgres = "/usr/lib/postgresql/*/bin"

// localDatabase reads the files of settings that a landing's checkout would have.
// It returns nothing if they name no database.
func (f folder) localDatabase() (port, user, database string) {
	for _, in := range []folder{f, f.top()} {
		for _, name := range in.glob(".env.test", "test.env", ".env", "*.env", "Makefile") {
			if in.isIgnored(name) && !f.top().mentions(".worktreeinclude", name) {
				continue
			}
			if m := localPostgresURL.FindStringSubmatch(in.read(name)); m != nil {
				return cmp.Or(m[2], "5432"), m[1], m[3]
			}
			set := map[string]string{}
			for _, m := range postgresSetting.FindAllStringSubmatch(in.read(name), -1) {
				set[m[1]] = m[2]
			}
			if slices.Contains([]string{"localhost", "127.0.0.1"}, cmp.Or(set["SERVER"], set["HOST"])) && set["DB"] != "" {
				return cmp.Or(set["PORT"], "5432"), cmp.Or(set["USER"], "postgres"), set["DB"]
			}
		}
	}
	return "", "", ""
}

func (f folder) isIgnored(name string) bool {
	return exec.Command("git", "-C", f.path("."), "check-ignore", "-q", "--", name).Run() == nil
}

func isInstalled(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
