// Package pipeline does from Go what the tarn command does, with the same numbers.
// It works on the tables that package series reads.
//
// [Fit] makes one [Model] from all of a table's series. The model remembers the
// table's columns, how they were read and scaled, and its own errors, and keeps
// them through [Model.Save] and [Load]. [Model.Forecast] continues each series,
// with prediction intervals. [Model.Predict] estimates each row or labels each
// series, and a [Predictor] does that a row at a time. [Model.Update] refits a model
// to later rows, and [Model.Backtest] scores it on them.
//
// [FitForecast] fits a model to each series by itself, and [Backtest] scores such
// forecasts from past origins.
package pipeline
