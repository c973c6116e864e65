package ssh

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"slipway.dev/slipway/api/v1alpha1"
	"slipway.dev/slipway/internal/bootstrap"
	"slipway.dev/slipway/internal/engine"
	"slipway.dev/slipway/internal/provider/virtualip"
)

//go:embed scripts
var scripts embed.FS

// library is all the scripts. They only define functions and constants.
var library = sync.OnceValue(func() (all string) {
	names, err := fs.Glob(scripts, "scripts/*.sh")
	utilruntime.Must(err)
	for _, name := range names {
		script, err := scripts.ReadFile(name)
		utilruntime.Must(err)
		all += string(script)
	}
	return all + virtualip.Functions
})

// shell reads the library and a call from its input, so that nothing of them shows in the host's list of
// processes, and leaves the rest of the input to the call. Any login shell reads this line the same way.
const shell = `bash -c 'ssh_connection=$1; IFS= read -r -d "" library || exit; IFS= read -r -d "" call || exit; echo ` + greeting +
	`; eval "$library"; eval "$call"' slipway "$SSH_CONNECTION"`

// greeting parts what the login's start-up files print from the answer.
const greeting = "slipway-answers"

// otherUser is what cloud-init makes a stock image say to root, on standard output.
var otherUser = regexp.MustCompile(`Please login as the user "([-\w.]+)"`)

// call is a function of the scripts, and its arguments.
type call struct {
	words []string
	input io.Reader
}

func callOf(words ...string) call { return call{words: words} }

func (c call) reading(input io.Reader) call {
	c.input = input
	return c
}

func (c call) stream() io.Reader {
	var line strings.Builder
	for _, word := range c.words {
		line.WriteString(bootstrap.Quote(word) + " ")
	}
	head := strings.NewReader(library() + "\x00" + line.String() + "\x00")
	if c.input == nil {
		return head
	}
	return io.MultiReader(head, c.input)
}

// run makes a call on a host as root. It returns what that printed, and the host with the keys that were seen.
func (s *session) run(ctx context.Context, on server, c call) (string, server, error) {
	conn, err := s.connect(ctx, on)
	if err != nil {
		return "", on, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	var output, complaint bytes.Buffer
	command, err := conn.NewSession()
	if err == nil {
		command.Stdin, command.Stdout, command.Stderr = c.stream(), &output, &complaint
		if conn.User() == "root" {
			err = command.Run(shell)
		} else {
			err = command.Run("sudo -n " + shell)
		}
		command.Close()
	}
	_, failed := errors.AsType[*ssh.ExitError](err)
	if stop() && (err == nil || failed) {
		s.giveBack(on, conn)
	} else {
		conn.Close()
	}

	_, answer, began := strings.Cut(output.String(), greeting+"\n")
	switch said := lastLine(complaint.String()); {
	case !began && otherUser.MatchString(output.String()):
		return "", on, unreached{engine.Errorf(v1alpha1.Denied, "%s answers %s with: %s", on, conn.User(), lastLine(output.String())).
			WithFix("log in as that user: --ssh-user %s, or spec.provider.ssh.user.", otherUser.FindStringSubmatch(output.String())[1])}
	case failed && !began:
		return "", on, unreached{engine.Errorf(v1alpha1.Denied, "%s cannot run bash as root on %s: %s", conn.User(), on, cmp.Or(said, lastLine(output.String()), err.Error())).
			WithFix("let that user run sudo with no password, or log in as root.")}
	case failed:
		return "", on, fmt.Errorf("%s failed on %s: %s", c.words[0], on, cmp.Or(said, err.Error()))
	case err != nil:
		return "", on, noAnswer(on, cmp.Or(ctx.Err(), err))
	case !began: // Silence must never read as a host with nothing on it.
		return "", on, unreached{engine.Errorf(v1alpha1.Denied, "%s did not run the command of %s", on, conn.User()).
			WithFix("remove the forced command of that user or key.")}
	}
	return answer, conn.seen, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	text = text[strings.LastIndexByte(text, '\n')+1:]
	return strings.ToValidUTF8(text[:min(len(text), 300)], "")
}
