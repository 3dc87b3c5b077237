// Command owncommand is the tarn command with one more node. Every verb knows it:
//
//	go build -o mine ./examples/owncommand
//	./mine generate mackey_glass --steps 500 --out series.csv
//	./mine sweep series.csv --spec examples/owncommand/ripples.yaml --param ripple.frequency=0.5,2,8 --horizon 5 --out best.tarn
//	./mine inspect best.tarn
//	./mine graph --model best.tarn --out best.svg
package main

import (
	"github.com/tarn-rc/tarn/cli"
	"github.com/tarn-rc/tarn/nodes"
)

func main() {
	nodes.Register("ripple", Ripple{})
	cli.Main()
}
