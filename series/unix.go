package series

import (
	"context"
	"math"
	"regexp"
	"slices"
)

var (
	// stampName is a name that means a time if its numbers could be Unix times.
	stampName = regexp.MustCompile(`[a-z]At$|(?i)[_ ](?:at|ts)$|timestamp$|^(?:created|updated|modified|when|epoch[_ ]?(?:s|ms|millis))$`)
	// unitNames end a name that says how many of its units make a second.
	unitNames = map[float64]*regexp.Regexp{
		1e3: regexp.MustCompile(`(?i)(?:[^\pL]ms|msecs?|millis(?:econds)?)\W*$`),
		1e6: regexp.MustCompile(`(?i)(?:[^\pL][uµ]s|usecs?|micros(?:econds)?)\W*$`),
		1e9: regexp.MustCompile(`(?i)(?:[^\pL]ns|nsecs?|nanos(?:econds)?)\W*$`),
	}
)

// ticksOf returns the units to the second in which a number is a Unix time
// between 1973 and 2128, or 0 if there are none.
func ticksOf(v float64) float64 {
	for ticks := 1.0; ticks <= 1e9; ticks *= 1000 {
		if v >= 1e8*ticks && v < 5e9*ticks {
			return ticks
		}
	}
	return 0
}

// beat counts how many of a column's first strides are those of a calendar.
type beat struct {
	ticks   float64 // to the second, or 0 if the column cannot hold Unix times
	on, off int
}

func newBeat(name string, first float64) beat {
	ticks := ticksOf(first)
	for named, unit := range unitNames {
		if ticks > 0 && ticks != named && unit.MatchString(name) {
			return beat{}
		}
	}
	return beat{ticks: ticks}
}

// open reports whether more rows could matter.
func (b *beat) open() bool { return b.ticks > 0 && b.on+b.off < 1000 }

// add counts a stride as on the beat if it is whole minutes that divide a day, or
// whole days, give or take the hour by which clocks change. Meters, counters and
// a device's own timer keep other strides all the time, so those prove nothing.
func (b *beat) add(stride float64) {
	seconds := math.Abs(stride) / b.ticks
	switch hours := seconds / 3600; {
	case seconds == 0:
	case math.Mod(seconds, 60) == 0 && math.Mod(secondsPerDay, seconds) == 0, slices.Contains([]float64{23, 0, 1}, math.Mod(hours, 24)):
		b.on++
	default:
		b.off++
	}
}

// kept allows for a quarter of the strides to span gaps.
func (b *beat) kept() bool { return b.on > 0 && b.on >= 3*b.off }

// isUnixAxis reports whether a column that has no axis's name is one all the
// same. With no name to go by, it must start between 2001 and 2039, keep the beat
// and never repeat or turn back.
func (p *profile) isUnixAxis() bool {
	if p.beat.ticks == 0 || !p.isOrdered() {
		return false
	}
	start := p.start / p.beat.ticks
	if stampName.MatchString(p.name) {
		return start >= 1e9 || p.beat.kept()
	}
	const fewest = 5
	return start >= 1e9 && start < 2.2e9 && p.beat.kept() && p.beat.on >= fewest && p.longRuns == 0
}

// echoes returns the columns of Unix times that agree with the date of every row.
func (r *roles) echoes(ctx context.Context, rows *store, profiles map[*column]*profile) ([]*column, error) {
	const slack = secondsPerDay + 14*3600 // a date may lack its time of day, and its zone
	found := slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool {
		return r.clock == nil || !r.clock.hasDates() || !r.isFree(c) || profiles[c] == nil || profiles[c].beat.ticks == 0
	})
	err := rows.each(ctx, func(row []float64) error {
		if len(found) == 0 {
			return errEnough
		}
		if date, err := r.clock.combine(row); err == nil { // a bad stamp is refused later
			twin := date.wall
			if first := r.clock.columns[0]; first.kind == dated && first.dates.other != "" {
				twin = swapDayAndMonth(twin)
			}
			found = slices.DeleteFunc(found, func(c *column) bool {
				seconds := row[c.slot] / profiles[c].beat.ticks
				return min(math.Abs(seconds-date.wall), math.Abs(seconds-twin)) > slack
			})
		}
		return nil
	})
	return found, err
}
