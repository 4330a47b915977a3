package settings

import "counterfoil/internal/problem"

// CheckEditor refuses a new value for a setting that only an owner may change, unless the editor is an owner.
// The rule covers every use of the value: saving it, previewing it, sending a test mail with it, or trying it in an experiment.
func CheckEditor(name string, isOwner bool) error {
	if field, known := fieldNamed(name); known && field.OwnerOnly && !isOwner {
		return problem.New(problem.Forbidden, "Only an owner may change %s.", name)
	}
	return nil
}
