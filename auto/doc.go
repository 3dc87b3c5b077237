// Package auto tunes a model from the training rows alone: a [Forecaster], a
// [Regressor] or a [Classifier]. The result is an ordinary graph, which can be
// saved, drawn and stepped. [Calibrate] gives any forecaster prediction intervals.
//
// One procedure serves all data. It tries a fixed list of recipes on held-out
// rows, refines the best reservoir if one helps, and joins the best few into an
// ensemble. A forecaster keeps that only if it clearly beats exponential smoothing,
// which a [Pool] of other series may help. docs/auto.md describes it.
package auto
