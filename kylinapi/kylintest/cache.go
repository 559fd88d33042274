package kylintest

import "time"

// cached is an entry of the result cache. Only queries that read the clock have one here: any other answer
// stays what its indexes would give, for as long as the entry is valid.
type cached struct {
	signature uint64
	today     time.Time
	used      time.Time
}

var clockFunctions = words("CURRENT_DATE CURRENT_TIMESTAMP LOCALTIMESTAMP NOW CURDATE")

func signatureOf(scans []scan) (sum uint64) {
	for _, s := range scans {
		if s.model != nil {
			sum = hash(sum+s.model.signature, s.model.id)
		}
	}
	return sum
}

// cachedDay is the day for which indexes answer a query: that of its first run, until one of their segments changes.
func (p *Project) cachedDay(sql string, scans []scan, remember bool) time.Time {
	k, signature := p.kylin, signatureOf(scans)
	entry := p.cache[sql]
	if entry.signature != signature || k.now.Sub(entry.used) > day {
		entry = cached{signature: signature, today: k.today()}
	}
	if entry.used = k.now; remember {
		p.cache[sql] = entry
	}
	return entry.today
}

// midnightAfter is when a day of the server's, given as a wall time, ended.
func (k *Kylin) midnightAfter(wall time.Time) time.Time {
	return startOfDay(wall.AddDate(0, 0, 1), k.zone)
}
