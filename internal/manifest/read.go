// Package manifest reads manifests as people save them, and checks them against
// the API's own schemas, so that each mistake is told by file, line and field.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v3"

	"slipway.dev/slipway/internal/controller/lifecycle"
	"slipway.dev/slipway/internal/provider"
)

// maxSize limits one file.
const maxSize = 16 << 20

// Read returns the documents of files, of folders' manifests, and of "-", if the API would accept them.
// That is all that a delete asks. An apply goes on to Vet.
func Read(paths []string, stdin io.Reader, providers provider.Catalog) ([]*Document, error) {
	documents, err := ReadUnchecked(paths, stdin, asWritten{})
	if i := slices.IndexFunc(documents, (*Document).IsClusterAPI); i >= 0 {
		return nil, documents[i].Problemf("apiVersion", "this is Cluster API's %s. To turn such manifests into Slipway's: slipway import -f %s", documents[i].GetKind(), strings.Join(paths, " -f "))
	}
	problems := []error{err}
	for _, document := range documents {
		err := document.checkForm()
		if err == nil {
			err = document.foldStringData()
		}
		problems = append(problems, err)
	}
	if errors.Join(problems...) != nil {
		// There will be no Vet, so what it would find without a plane is told now.
		for i, document := range documents {
			if problems[i+1] == nil {
				problems[i+1] = document.checkSense(providers)
			}
		}
		return nil, errors.Join(problems...)
	}
	skipped := skippedFolders(paths)
	if documents == nil && skipped != nil {
		return nil, fmt.Errorf("%s: there are no objects in it. %s", strings.Join(paths, ", "), strings.Join(skipped, "\n"))
	} else if documents == nil {
		return nil, fmt.Errorf("%s: there are no objects in it. To see an example: slipway create cluster demo --dry-run", strings.Join(paths, ", "))
	}
	documents[0].notes = skipped
	return documents, nil
}

// Filter changes a file while it is read.
type Filter interface {
	// Text gets UTF-8, and must leave each line where it is.
	Text(text []byte) []byte
	// Object gets each object before its values are read.
	Object(file string, object *yaml.Node)
}

type asWritten struct{}

func (asWritten) Text(text []byte) []byte   { return text }
func (asWritten) Object(string, *yaml.Node) {}

// ReadUnchecked returns documents of any kind. With an error, it still returns those of the other files.
func ReadUnchecked(paths []string, stdin io.Reader, filter Filter) (documents []*Document, _ error) {
	var problems []error
	for _, path := range paths {
		files, err := filesAt(path)
		problems = append(problems, err)
		for _, file := range files {
			found, err := readFile(file, stdin, filter)
			documents, problems = append(documents, found...), append(problems, err)
		}
	}
	return documents, errors.Join(problems...)
}

// WithSubfolders returns some paths, each followed by the folders below it that are not hidden.
func WithSubfolders(paths []string) (all []string, _ error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			all = append(all, path)
			continue
		}
		err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || !entry.IsDir():
			case name != "." && hidden(entry):
				return fs.SkipDir
			default:
				all = append(all, filepath.Join(path, name))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return all, nil
}

// SkipsFolders reports whether there are manifests below some paths that Read would not read.
func SkipsFolders(paths []string) bool { return skippedFolders(paths) != nil }

// LinkedFolders returns the links below some paths that lead to a folder, or nowhere, and that no path names. Read follows none.
func LinkedFolders(paths []string) (links []string) {
	for _, path := range paths {
		// What is no folder, or cannot be read, has nothing to tell of.
		_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			link := filepath.Join(path, name)
			switch {
			case err != nil || name == ".":
			case entry.IsDir() && hidden(entry):
				return fs.SkipDir
			case entry.Type()&fs.ModeSymlink == 0 || hidden(entry):
			case !slices.ContainsFunc(paths, func(named string) bool { return filepath.Clean(named) == link }):
				if target, err := os.Stat(link); err != nil || target.IsDir() {
					links = append(links, link)
				}
			}
			return nil //nolint:nilerr // See above.
		})
	}
	return links
}

func filesAt(path string) (files []string, _ error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Opening it will tell.
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if isManifest(entry) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

func isManifest(entry fs.DirEntry) bool {
	return !entry.IsDir() && !hidden(entry) && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(entry.Name())))
}

// hidden is true of the files of editors, archivers and git.
func hidden(entry fs.DirEntry) bool { return strings.HasPrefix(entry.Name(), ".") }

// skippedFolders has a sentence for each folder of paths with manifests further down that no path names.
func skippedFolders(paths []string) (notes []string) {
	named := map[string]bool{}
	for _, path := range paths {
		named[filepath.Clean(path)] = true
	}
	told := maps.Clone(named)
	for _, path := range paths {
		var skipped []string
		// What is no folder, or cannot be read, has nothing to tell of.
		_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch file := filepath.Join(path, name); {
			case err != nil || name == ".":
			case entry.IsDir() && hidden(entry):
				return fs.SkipDir
			case isManifest(entry) && !named[file] && !told[filepath.Dir(file)]:
				skipped, told[filepath.Dir(file)] = append(skipped, filepath.Dir(file)), true
			}
			return nil //nolint:nilerr // See above.
		})
		if skipped != nil {
			notes = append(notes, visible(fmt.Sprintf("-f %s does not read subfolders, so it skips the manifests in %s. To read those too, add -R.", path, lifecycle.Listing(skipped))))
		}
	}
	return notes
}

func readFile(name string, from io.Reader, filter Filter) ([]*Document, error) {
	if name == "-" {
		name = "stdin"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		from = file
	}
	text, err := io.ReadAll(io.LimitReader(from, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s: it is larger than %d MiB: split it into several files", name, maxSize>>20)
	}
	return parse(name, text, filter)
}

// Parse splits YAML or JSON into documents. It skips the empty ones, and opens Lists.
func Parse(file string, text []byte) ([]*Document, error) { return parse(file, text, asWritten{}) }

func parse(file string, text []byte, filter Filter) (documents []*Document, _ error) {
	size := len(text)
	text, mend := hideNextLines(filter.Text(normalize(text)))
	from := source{file: file, filter: filter, oddSpaces: oddSpacesIn(text), budget: size + aliasAllowance}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explainSyntax(file, text, from.oddSpaces, err)
		}
		mend(&node)
		found, err := from.documentsIn(node.Content[0])
		if documents = append(documents, found...); err != nil {
			return nil, err
		}
	}
}
