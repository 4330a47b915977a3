package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"counterfoil/internal/locale"
)

// Change is one value's difference between two versions.
type Change struct {
	Field    Field
	From, To string
}

// HoldsIn reports whether later settings still have the value that the change gave.
func (c Change) HoldsIn(later *Settings) bool { return later.Values[c.Field.Name] == c.To }

// ChangesFrom lists where s differs from earlier settings.
func (s *Settings) ChangesFrom(earlier *Settings) []Change {
	var changes []Change
	for _, field := range slices.Concat(Fields, documentsOf(s, earlier)) {
		change := Change{Field: field, From: earlier.Values[field.Name], To: s.Values[field.Name]}
		if change.From != change.To {
			changes = append(changes, change)
		}
	}
	return changes
}

// ValuesOver is the edit that turns the current settings into these.
func (s *Settings) ValuesOver(current *Settings) Values {
	values := Values{}
	for _, field := range slices.Concat(Fields, documentsOf(s, current)) {
		values[field.Name] = s.Values[field.Name]
	}
	return values
}

// Detail is one line of a change, short enough to read.
type Detail struct{ Name, From, To string }

// Details has a line for each changed message of a wording, and one line for any other change.
func (c Change) Details() []Detail {
	code := languageOf(c.Field.Name)
	switch {
	case c.Field.cleanDocument == nil:
		return []Detail{{c.Field.Name, c.From, c.To}}
	case code == "":
		return []Detail{{c.Field.Name, describeFile(c.From), describeFile(c.To)}}
	}
	from, to := locale.Decode(c.From), locale.Decode(c.To)
	either := maps.Clone(from)
	maps.Copy(either, to)
	const ours = "(ours)"
	var details []Detail
	for _, id := range slices.Sorted(maps.Keys(either)) {
		if from[id] != to[id] {
			details = append(details, Detail{id + " (" + code + ")", cmp.Or(from[id], ours), cmp.Or(to[id], ours)})
		}
	}
	return details
}

// describeFile gives the size and the start of the checksum, which tells two files of one length apart.
func describeFile(content string) string {
	if content == "" {
		return ""
	}
	return fmt.Sprintf("a file of %d bytes (%.6s)", len(content), Checksum(content))
}
