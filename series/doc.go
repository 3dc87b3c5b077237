// Package series reads tables of time series as people save them, and writes
// results.
//
// [Read] takes delimited text, a NumPy array or an Excel workbook. It finds the
// header, gives each column a role, and lays every series out on an even time
// axis, with NaN in the gaps. What it cannot read with certainty is an error
// that names the line, the column and the cause; what it leaves out is in
// [Table.Notices]. [RegisterFormat] adds other formats. A large table waits in
// temporary files, so memory does not grow with the rows.
//
// A table's [Schema] is what a model must remember in order to read other
// tables, or a [Stream], in the same way. docs/tables.md has the rules.
package series
