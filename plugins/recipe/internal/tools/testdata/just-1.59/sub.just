bare v:
    @printf %s {{ v }}

quoted v:
    @printf %s {{ quote(v) }}
