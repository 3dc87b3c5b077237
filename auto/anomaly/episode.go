package anomaly

// episode turns scores into alarms, so that one event gives one alarm.
type episode struct {
	// Alarm and Above are the last rows, from 1, with an alarm and with a score above 1.
	Alarm int     `json:"alarm"`
	Above int     `json:"above"`
	Peak  float64 `json:"peak"` // the highest score since that alarm
}

// add reports whether a row's score raises an alarm.
func (e *episode) add(row int, score float64) bool {
	const (
		calm  = 50  // rows below 1 that end an episode
		onset = 20  // rows after an alarm in which the same event may still be growing
		worse = 1.3 // times an episode's peak, to count as another event
	)
	if score <= 1 {
		return false
	}
	alarm := e.Above == 0 || row-e.Above > calm || row-e.Alarm > onset && score > worse*e.Peak
	if alarm {
		e.Alarm, e.Peak = row, 0
	}
	e.Above, e.Peak = row, max(e.Peak, score)
	return alarm
}
