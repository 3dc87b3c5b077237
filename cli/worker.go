package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/sweep/cluster"
)

func workerCommand(c *console) *cobra.Command {
	var local localFlags
	worker := cluster.Worker{Log: func(line string) { c.note("%s", line) }}
	cmd := &cobra.Command{
		Use:   "worker --server URL",
		Short: "Work for a sweep or a forecast on another machine",
		Long: "Run the trials of a sweep, or the series of a forecast, that was started with --listen or --server, until it ends.\n" +
			"The token is read from " + tokenVariable + ".",
		Example: "  TARN_TOKEN=... tarn worker --server nats://head:4222",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			worker.Local, err = local.resolve()
			if err := errors.Join(err, positive(cmd, "wait"), misuse(worker.Check())); err != nil {
				return err
			}
			forecasts := &forecastWorker{}
			defer forecasts.close()
			worker.Kinds = map[string]cluster.Kind{forecastKind: forecasts.begin}
			return worker.Run(cmd.Context())
		},
	}
	registerEndpoint(cmd, &worker.Endpoint, "the `URL` of the coordinator, or of the NATS server that it uses")
	local.register(cmd)
	cmd.Flags().DurationVar(&worker.Wait, "wait", 10*time.Minute, "the `time` to go on without a coordinator")
	_ = cmd.MarkFlagRequired("server")
	return cmd
}
