package address

// Distance counts the slips between two spellings: a character added, dropped, wrong, or swapped
// with its neighbour.
func Distance(from, to string) int {
	a, b := []rune(from), []rune(to)
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			wrong := 0
			if a[i-1] != b[j-1] {
				wrong = 1
			}
			d[i][j] = min(d[i-1][j]+1, d[i][j-1]+1, d[i-1][j-1]+wrong)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

// Slips lists the spellings one slip from s, so that a plain index can find near matches.
func Slips(s string) []string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789.-_+@"
	runes := []rune(s)
	var slips []string
	for i := range len(runes) + 1 {
		head, tail := string(runes[:i]), runes[i:]
		for _, r := range alphabet {
			slips = append(slips, head+string(r)+string(tail))
			if len(tail) > 0 {
				slips = append(slips, head+string(r)+string(tail[1:]))
			}
		}
		if len(tail) > 0 {
			slips = append(slips, head+string(tail[1:]))
		}
		if len(tail) > 1 {
			slips = append(slips, head+string(tail[1])+string(tail[0])+string(tail[2:]))
		}
	}
	return slips
}
