package clients

import (
	"encoding/csv"
	"slices"
	"strings"
)

var (
	// listFlags restrict more with each item, so the items of two setups add up.
	listFlags = []string{"exclude-tools", "hide", "protect"}
	// choiceFlags restrict by their one value, which a later setup replaces only by giving the flag.
	choiceFlags = []string{"plugins", "tools", "root"}
)

// Restricted returns the entry with the restrictions among the earlier arguments kept, and the denials added.
// It also returns the arguments that it has kept.
func (e Entry) Restricted(earlier []string, denials Denials) (_ Entry, kept []string) {
	args := slices.Clone(e.Args)
	earlier = joinValues(earlier)
	for _, arg := range earlier {
		name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		isReadOnly := name == "read-only" && value != "false"
		isStrict := (name == "strict" || name == "mode" && value == "strict") && !hasFlag(args, "mode", "strict", "yolo")
		isChoice := slices.Contains(choiceFlags, name) && !HasVariable(value)
		if (isReadOnly || isStrict || isChoice) && !hasFlag(e.Args, name) {
			args, kept = append(args, arg), append(kept, arg)
		}
	}
	denied := map[string][]string{"hide": denials.Hide, "protect": denials.Protect}
	for _, name := range listFlags {
		items := itemsOf(args, name)
		for _, item := range slices.Concat(denied[name], itemsOf(earlier, name)) {
			if slices.Contains(items, item) {
				continue
			}
			items = append(items, item)
			if !slices.Contains(denied[name], item) {
				kept = append(kept, listFlag(name, []string{item}))
			}
		}
		args = slices.DeleteFunc(args, func(arg string) bool { return hasFlag([]string{arg}, name) })
		if len(items) > 0 {
			args = append(args, listFlag(name, items))
		}
	}
	slices.Sort(args)
	e.Args = args
	return e, kept
}

// areIn reports whether the arguments of an entry carry all the denials over.
func (d Denials) areIn(args []string) bool {
	hasAll := func(name string, items []string) bool {
		given := itemsOf(joinValues(args), name)
		return !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(given, item) })
	}
	return hasAll("hide", d.Hide) && hasAll("protect", d.Protect)
}

// joinValues writes each flag and its value as one argument, which a person who edits an entry may not have done.
func joinValues(args []string) (joined []string) {
	for _, arg := range args {
		last := len(joined) - 1
		if last >= 0 && !strings.HasPrefix(arg, "-") && !strings.Contains(joined[last], "=") {
			joined[last] += "=" + arg
		} else {
			joined = append(joined, arg)
		}
	}
	return joined
}

func hasFlag(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
		return slices.Contains(names, name)
	})
}

// itemsOf returns the items that args give to a flag that takes a list, in CSV.
func itemsOf(args []string, name string) (items []string) {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			more, _ := csv.NewReader(strings.NewReader(value)).Read() // lds would not have started with a bad list
			items = append(items, more...)
		}
	}
	return items
}

func listFlag(name string, items []string) string {
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll([][]string{items}) // a Builder cannot fail
	return "--" + name + "=" + strings.TrimSuffix(text.String(), "\n")
}
