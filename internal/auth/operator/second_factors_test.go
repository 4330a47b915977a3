package operator

import "testing"

func TestCodeIsReadInAnyScriptsDigits(t *testing.T) {
	for typed, want := range map[string]string{
		"١٢٣ ٤٥٦": "123456", "\u200F۱۲۳۴۵۶": "123456", "१२३-४५६": "123456", "１２３ー４５６": "123456", "123456.": "123456",
		"ABCD٢-efgh٧": "abcd2efgh7", "١٢٣": "", "١٢٣٤٥": "",
	} {
		if got, err := parseCode(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v; want %q", typed, got, err, want)
		}
	}
}
