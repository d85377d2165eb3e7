set default-script
set script-interpreter := ['awk', '-f']

[group('allow-agent')]
other-language x:
    BEGIN { printf "%s", "{{ x }}" }

[group('allow-agent')]
[shell]
lines x:
    @printf %s {{ quote(x) }}
