package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	yaml "go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"slipway.dev/slipway/internal/yamljson"
)

// jsonEscape matches the escapes that YAML lacks, and an escaped backslash, which starts none.
var jsonEscape = regexp.MustCompile(`\\[\\/]|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

// normalize returns UTF-8 that a YAML parser reads as the writer meant it, with each line where it was.
func normalize(text []byte) []byte {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text); err == nil {
		text = decoded
	}
	text = bytes.ReplaceAll(text, []byte("\n\ufeff"), []byte("\n")) // Files that were joined.
	text = bytes.TrimRight(text, "\x1a")

	// JSON is YAML, but for values in a row, tabs between them, two escapes, and some characters that it need not escape.
	var values []byte
	for decoder, start := json.NewDecoder(bytes.NewReader(text)), int64(0); ; start = decoder.InputOffset() {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return text
		}
		gap := text[start : decoder.InputOffset()-int64(len(value))]
		breaks := max(bytes.Count(gap, []byte("\n")), min(int(start), 1))
		values = fmt.Appendf(values, "%s--- %s", strings.Repeat("\n", breaks), yamljson.Escape(bytes.ReplaceAll(value, []byte("\t"), []byte(" "))))
	}
	return jsonEscape.ReplaceAllFunc(values, func(escaped []byte) []byte {
		var character string
		if string(escaped) == `\\` || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escaped), &character) != nil {
			return escaped
		}
		return []byte(character)
	})
}

// The parser takes U+0085 for a line break, as YAML did before 1.2. So it is
// shown a noncharacter in its place, which Unicode sets aside for such uses.
const nextLine, standIn = "\u0085", "\ufdd0"

// hideNextLines returns text for the parser, and what mends each document that comes of it.
func hideNextLines(text []byte) ([]byte, func(*yaml.Node)) {
	endsLines := !bytes.ContainsAny(text, "\r\n") && !bytes.HasPrefix(text, []byte("{"))
	if endsLines || !bytes.Contains(text, []byte(nextLine)) || bytes.Contains(text, []byte(standIn)) {
		return text, func(*yaml.Node) {}
	}
	return bytes.ReplaceAll(text, []byte(nextLine), []byte(standIn)), restoreNextLines
}

func restoreNextLines(node *yaml.Node) {
	node.Value = strings.ReplaceAll(node.Value, standIn, nextLine)
	for _, inner := range node.Content {
		restoreNextLines(inner)
	}
}

var (
	// oddSpace matches a space that YAML takes for text, where a line's indentation or its first colon or dash needs a plain one.
	oddSpace = regexp.MustCompile(`^[ -]*(?:[\w./-]+: *)?([\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}])`)
	// forbidden matches what no YAML file may have.
	forbidden = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{7f}-\x{84}\x{86}-\x{9f}\x{fffe}\x{ffff}]`)
)

// oddSpacesIn returns advice for each line that has an odd space, as text that was copied from a web page does.
func oddSpacesIn(text []byte) map[int]string {
	advice, number := map[int]string{}, 0
	for line := range bytes.Lines(text) {
		if number++; utf8.RuneCount(line) == len(line) {
			continue
		}
		if match := oddSpace.FindSubmatch(line); match != nil {
			advice[number] = fmt.Sprintf("line %d has a non-breaking or special space (%U): replace it with a plain one", number, bytes.Runes(match[1])[0])
		}
	}
	return advice
}

var yamlError = regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?`)

// anchorName is left out of errors, since it could be a password that starts with a *.
var anchorName = regexp.MustCompile(`anchor '.*'`)

// explainSyntax says why the parser refused a file, which it often cannot tell itself.
func explainSyntax(file string, text []byte, oddSpaces map[int]string, err error) error {
	if at := forbidden.FindIndex(text); at != nil && strings.Contains(err.Error(), "control characters") {
		return Problem{File: file, Line: bytes.Count(text[:at[0]], []byte("\n")) + 1, Message: fmt.Sprintf(
			`YAML may not have the control character %U: remove it, or write it as \u%04[1]x in double quotes`, bytes.Runes(text[at[0]:at[1]])[0])}
	}
	line, advice := yamlError.FindStringSubmatch(err.Error())[1], "check the indentation, which must be spaces, and the quotes"
	// The parser names the line before the trouble, or the start of the block around it.
	from, _ := strconv.Atoi(line)
	for number, last := max(from-1, 1), bytes.Count(text, []byte("\n"))+1; number <= last; number++ {
		if oddSpaces[number] != "" {
			advice = oddSpaces[number]
			break
		}
	}
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		advice = "remove the lines of ``` around it"
	}
	cause := anchorName.ReplaceAllString(yamlError.ReplaceAllString(err.Error(), ""), "anchor")
	return errors.New(visible(fmt.Sprintf("%s: this is not YAML or JSON (%s): %s", strings.TrimSuffix(file+":"+line, ":"), cause, advice)))
}

// visible writes as escapes the characters that a terminal would obey, or would not show.
func visible(text string) string {
	var shown strings.Builder
	for _, character := range text {
		if strconv.IsPrint(character) {
			shown.WriteRune(character)
		} else {
			shown.WriteString(strings.Trim(strconv.QuoteRune(character), "'"))
		}
	}
	return shown.String()
}
