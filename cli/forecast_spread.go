package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/sweep/cluster"
)

const forecastKind = "forecasts"

// forecastSetup is what a worker needs to make the coordinator's job. A task is
// then the number of a series.
type forecastSetup struct {
	// These are the contents of the files. Future and Model may be empty.
	Data, Future, Model []byte
	// Options are sentOptions in JSON, since gob would drop a pointer to 0.
	Options []byte
}

type sentOptions struct {
	Reading      series.Options
	Zone, Device string
	Fit          pipeline.Options
	Forecast     pipeline.ForecastOptions
}

// jobRunner forecasts every series of a job.
type jobRunner func(*pipeline.Job) (*pipeline.Forecast, error)

// chooseRunner chooses between this machine's cores and the workers, before DATA is read.
func (v *forecastVerb) chooseRunner(ctx context.Context, path string) (jobRunner, error) {
	coordinator, err := v.cluster.resolve(v.console)
	if coordinator == nil || err != nil {
		return func(job *pipeline.Job) (*pipeline.Forecast, error) { return job.Run(ctx) }, err
	}
	setup, err := v.pack(ctx, path)
	return func(job *pipeline.Job) (*pipeline.Forecast, error) {
		queue, err := coordinator.Open(ctx, cluster.Work{Kind: forecastKind, Setup: setup})
		if err != nil {
			return nil, err
		}
		forecast, err := job.Gather(ctx, queue.Slots(), func(ctx context.Context, i int) (pipeline.SeriesForecast, error) {
			answer, err := queue.Do(ctx, []byte(strconv.Itoa(i)))
			if err != nil {
				return pipeline.SeriesForecast{}, err
			}
			return decodeForecast(answer)
		})
		return forecast, errors.Join(err, queue.Close())
	}, err
}

func (v *forecastVerb) pack(ctx context.Context, path string) ([]byte, error) {
	reading, err := v.table.resolve(nil)
	reading.Zone = nil // it goes by name
	read := func(path string) (contents []byte) {
		var failure error
		switch info, missing := os.Stat(path); {
		case path == "":
		case path == standard:
			contents, failure = io.ReadAll(v.stdin(ctx))
			v.in = bytes.NewReader(contents)
		case missing == nil && !info.Mode().IsRegular():
			failure = fmt.Errorf("%s is not a plain file, so it cannot be read for the workers too; give a file, or - for standard input", path)
		default:
			contents, failure = os.ReadFile(path)
		}
		err = errors.Join(err, failure)
		return contents
	}
	options, badOptions := json.Marshal(sentOptions{reading, v.table.timezone, v.model.device.choice, v.model.options, v.options})
	setup := forecastSetup{read(path), read(v.future), read(v.modelPath), options}
	var packed bytes.Buffer
	err = errors.Join(err, badOptions, gob.NewEncoder(&packed).Encode(setup))
	return packed.Bytes(), err
}

// forecastWorker is a worker's side. It has one job at a time.
type forecastWorker struct{ table *series.Table }

func (w *forecastWorker) close() {
	if w.table != nil {
		_ = w.table.Close() // its files are temporary
	}
	w.table = nil
}

func (w *forecastWorker) begin(ctx context.Context, packed []byte) (cluster.Handler, error) {
	w.close()
	var setup forecastSetup
	if err := gob.NewDecoder(bytes.NewReader(packed)).Decode(&setup); err != nil {
		return nil, err
	}
	job, err := w.load(ctx, setup)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, task []byte) ([]byte, error) {
		i, err := strconv.Atoi(string(task))
		if err != nil {
			return nil, fmt.Errorf("there is no series %.20q", task)
		}
		forecast, err := job.Series(ctx, i)
		if err != nil {
			return nil, err
		}
		return encodeForecast(forecast)
	}, nil
}

func (w *forecastWorker) load(ctx context.Context, setup forecastSetup) (_ *pipeline.Job, err error) {
	var o sentOptions
	if err := json.Unmarshal(setup.Options, &o); err != nil {
		return nil, err
	}
	if o.Zone != "" {
		o.Reading.Zone, err = time.LoadLocation(o.Zone)
	}
	device := device{choice: o.Device}
	if err := cmp.Or(err, device.open()); err != nil {
		return nil, err
	}
	o.Fit.Backend = device.backend
	var saved *pipeline.Model
	if setup.Model == nil {
		tuneCollector(o.Fit)
	} else {
		file, err := modelfile.Parse(setup.Model)
		if err != nil {
			return nil, err
		}
		if saved, err = pipeline.FromFile(file); err != nil {
			return nil, err
		}
		saved, o.Reading.Schema = underOptions(saved, o.Fit, device.backend), saved.Schema
	}
	if w.table, err = series.Read(ctx, bytes.NewReader(setup.Data), o.Reading); err != nil {
		return nil, err
	}
	if setup.Future != nil {
		if o.Forecast.Future, err = series.Read(ctx, bytes.NewReader(setup.Future), futureOptions(o.Reading, w.table)); err != nil {
			return nil, err
		}
		defer o.Forecast.Future.Close() //nolint:errcheck // Its files are temporary.
	}
	return newJob(saved, w.table, o.Fit, o.Forecast)
}

// sentForecast is a worker's answer. Its own fields hide the forecast's from JSON.
type sentForecast struct {
	pipeline.SeriesForecast
	Values sentMatrix
	Bands  []sentBand
}

type sentBand struct {
	Level     float64
	Low, High sentMatrix
}

func encodeForecast(f pipeline.SeriesForecast) ([]byte, error) {
	sent := sentForecast{SeriesForecast: f, Values: sentMatrix{f.Values}}
	for _, b := range f.Bands {
		sent.Bands = append(sent.Bands, sentBand{b.Level, sentMatrix{b.Low}, sentMatrix{b.High}})
	}
	return json.Marshal(sent)
}

func decodeForecast(answer []byte) (pipeline.SeriesForecast, error) {
	var sent sentForecast
	err := json.Unmarshal(answer, &sent)
	f := sent.SeriesForecast
	f.Values = sent.Values.Dense
	for _, b := range sent.Bands {
		f.Bands = append(f.Bands, pipeline.Band{Level: b.Level, Low: b.Low.Dense, High: b.High.Dense})
	}
	return f, err
}

// sentMatrix keeps every bit in JSON.
type sentMatrix struct{ *mat.Dense }

func (m sentMatrix) MarshalText() ([]byte, error) {
	raw, err := m.MarshalBinary()
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

func (m *sentMatrix) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	m.Dense = &mat.Dense{}
	return errors.Join(err, m.UnmarshalBinary(raw))
}
