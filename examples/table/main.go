// Command table fits one model to the series of several shops, saves it, loads it
// and forecasts with intervals. Its table, shops.csv, is made up.
//
//	go run ./examples/table examples/table/shops.csv
package main

import (
	"context"
	"io"
	"log"
	"os"

	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give a table with a column named shop, such as examples/table/shops.csv")
	}
	if err := run(context.Background(), os.Args[1], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path string, out io.Writer) error {
	table, err := series.ReadFile(ctx, path, series.Options{ID: "shop"})
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	fitted, err := pipeline.Fit(ctx, table, pipeline.Options{Horizon: 2})
	if err != nil {
		return err
	}
	err = fitted.Save("shops.tarn")
	if err != nil {
		return err
	}

	model, err := pipeline.Load("shops.tarn")
	if err != nil {
		return err
	}
	forecast, err := model.Forecast(ctx, table, pipeline.ForecastOptions{Horizon: 2, Levels: []float64{95}})
	if err != nil {
		return err
	}
	return forecast.WriteCSV(out)
}
