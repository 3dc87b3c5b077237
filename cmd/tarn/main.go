// Command tarn forecasts and classifies tables of time series with reservoir
// computers. docs/cli.md is its manual.
package main

import "github.com/tarn-rc/tarn/cli"

func main() { cli.Main() }
