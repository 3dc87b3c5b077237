package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/cluster"
)

// tokenVariable holds the token, which on a command line every user could see.
const tokenVariable = "TARN_TOKEN"

// positive refuses numeric flags that were given 0 or less.
func positive(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if f := cmd.Flag(name); f.Changed && (strings.HasPrefix(f.Value.String(), "-") || slices.Contains([]string{"0", "0s", "NaN"}, f.Value.String())) {
			return usagef("--%s is %s; want more than 0", name, f.Value)
		}
	}
	return nil
}

// localFlags limit the jobs of this process.
type localFlags struct {
	cmd       *cobra.Command
	workers   int
	gigabytes float64
}

func (f *localFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().IntVar(&f.workers, "workers", 0, "the `number` of jobs at once (default: one for each core)")
	cmd.Flags().Float64Var(&f.gigabytes, "memory", 0, "the `GB` that running trials may need together (default: half of the machine's)")
}

func (f *localFlags) resolve() (sweep.Local, error) {
	return sweep.Local{Workers: f.workers, Memory: int64(1e9 * min(f.gigabytes, 1e9))}, positive(f.cmd, "workers", "memory")
}

func registerEndpoint(cmd *cobra.Command, e *cluster.Endpoint, serverHelp string) {
	flags := cmd.Flags()
	flags.StringVar(&e.Server, "server", "", serverHelp)
	flags.StringVar(&e.Queue, "queue", "tarn", "a `name` that tells apart runs on one server")
	flags.StringVar(&e.CA, "ca", "", "a `file` of certificates that vouch for your own NATS server")
	flags.StringVar(&e.Certificate, "cert", "", "a client certificate `file` for your own NATS server")
	flags.StringVar(&e.Key, "key", "", "the `file` with the private key of --cert")
	flags.BoolVar(&e.TLSFirst, "tls-first", false, "begin with the TLS handshake, if your own NATS server has handshake_first")
	flags.StringVar(&e.Credentials, "credentials", "", "a credentials `file` for your own NATS server")
	flags.BoolVar(&e.Plaintext, "plaintext", false, "accept your own NATS server without TLS, and send it secrets in clear")
	e.Token = strings.TrimSpace(os.Getenv(tokenVariable))
}

// coordinatorFlags send a verb's work to workers.
type coordinatorFlags struct {
	cmd         *cobra.Command
	coordinator cluster.Coordinator
}

var coordinatorFlagNames = []string{"listen", "server", "queue", "ca", "cert", "key", "tls-first", "credentials", "plaintext", "lease", "attempts"}

func (f *coordinatorFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	c := &f.coordinator
	registerEndpoint(cmd, &c.Endpoint, "hand the work to workers through your own NATS server at this `URL`")
	cmd.Flags().StringVar(&c.Listen, "listen", "", "hand the work to workers that join at `HOST:PORT`, or at PORT on loopback")
	cmd.Flags().DurationVar(&c.Lease, "lease", 15*time.Second, "the `time` after which a silent worker's job goes to another")
	cmd.Flags().IntVar(&c.Attempts, "attempts", 3, "the `number` of workers that may die with one job")
}

// resolve returns nil if the work stays in this process.
func (f *coordinatorFlags) resolve(c *console) (*cluster.Coordinator, error) {
	coordinator, changed := f.coordinator, f.cmd.Flags().Changed
	if !changed("listen") && !changed("server") {
		if at := slices.IndexFunc(coordinatorFlagNames, changed); at >= 0 {
			return nil, usagef("--%s needs --listen or --server", coordinatorFlagNames[at])
		}
		return nil, nil
	}
	coordinator.Log = func(line string) { c.note("%s", line) }
	coordinator.Ready = func(e cluster.Endpoint) {
		join := "tarn worker --server " + e.Server
		if coordinator.Listen == "" {
			join = "tarn worker and the same --server and login" // whose URL may hold a password
		}
		if changed("queue") {
			join += " --queue " + e.Queue
		}
		if e.Token == coordinator.Token {
			c.note("waiting for workers; start them with %s", join)
		} else { // even --quiet must show it, or nobody could join
			_, _ = fmt.Fprintf(c.log, "made a token; start workers with %s=%s %s\n", tokenVariable, e.Token, join)
		}
	}
	if err := positive(f.cmd, "lease", "attempts"); err != nil {
		return nil, err
	}
	return &coordinator, misuse(coordinator.Check())
}
