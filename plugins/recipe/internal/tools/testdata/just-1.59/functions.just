look(v) := shell('printf %s ' + v)
sha256(v) := v
