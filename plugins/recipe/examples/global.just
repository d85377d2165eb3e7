# Recipes for every project. Copy this file to ~/.config/lds/justfile.
# Each becomes a tool of its own, and runs in the session's root.

# With this, a recipe reads its parameters as $1, $2 and so on, where they stay text.
set positional-arguments

# Greet someone, to see that plugin recipes work
[group('lds-plugin')]
greet name="world":
    @printf 'Hello, %s!\n' {{ quote(name) }}

# Show the URL of a git remote
[group('lds-plugin')]
remote-url $remote="origin":
    @git remote get-url -- "$remote"

# Count the lines, words and bytes of files in the project
[arg('paths', help='Files, from the root', pattern='(?:\.?[^/.][^/]*/)*\.?[^/.][^/]*')]
[group('lds-plugin')]
text-stats +paths:
    @for file do shift; set -- "$@" "./$file"; done; wc "$@"

# Search the project, leaving out matches in line comments and one-line strings
[arg('exclude', help='What to leave out', pattern='comment|string|comment,string|string,comment|none')]
[arg('paths', help='A file or folder, from the root')]
[arg('pattern', help='An extended regular expression')]
[group('lds-plugin')]
search-excluding $pattern $paths="." $exclude="comment,string":
    #!/bin/sh
    git grep --untracked -I -n -E -e "$pattern" -- "$paths" | awk '{
        code = $0
        sub(/^[^:]*:[0-9]+:/, "", code)
        if (ENVIRON["exclude"] ~ /string/) gsub(/"([^"\\]|\\.)*"|\047([^\047\\]|\\.)*\047/, "", code)
        if (ENVIRON["exclude"] ~ /comment/) sub(/(^|[ \t])(\/\/|#).*/, "", code)
        if (code ~ ENVIRON["pattern"]) print
    }'

# Rank source files by a rough cyclomatic complexity: one more than their branching keywords
[arg('path', help='A file or folder, from the root')]
[arg('sort_by', pattern='cyclomatic|lines')]
[arg('top', pattern='[1-9][0-9]*')]
[group('lds-plugin')]
complexity $path="." $top="20" $sort_by="cyclomatic":
    #!/bin/sh
    column=1
    [ "$sort_by" = lines ] && column=2
    printf 'cyclomatic\tlines\tfile\n'
    git grep --untracked -I -e '' -- "$path" | awk -F: '
        $1 ~ /\.(c|cc|cpp|cs|go|h|java|js|jsx|kt|php|py|rb|rs|sh|swift|ts|tsx)$/ {
            code = " " substr($0, length($1) + 2) " "
            lines[$1]++
            branches[$1] += gsub(/[^A-Za-z0-9_](if|elif|for|while|case|catch|except)[^A-Za-z0-9_]|&&|\|\|/, " ", code)
        }
        END { for (file in lines) printf "%d\t%d\t%s\n", branches[file] + 1, lines[file], file }
    ' | sort -k"$column,$column"nr -k3 | head -n "$top"
