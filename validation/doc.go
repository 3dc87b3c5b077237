// Package validation holds rows out of a fit and gives a model's estimates of
// them. Penalty choice, sweeps, the automatic tuner and backtests are built on it.
//
// There are three steps. A [Splitter] divides the sequences into folds, each with
// rows to train on and rows to test on. A [Spacing] spreads forecasts over the
// test rows. A [Scorer] then runs fitted models over those windows. The caller
// compares the estimates with the truth, by whatever loss suits it.
package validation
