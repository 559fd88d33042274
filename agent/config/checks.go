package config

import (
	"crypto/x509"
	"path/filepath"
	"strconv"
)

func (l *loader) settleConnection() {
	l.Connection.URL = l.baseURL()
	port := l.last(l.entries, "connection", "port")
	if inHost := l.host.Port(); inHost != "" && inHost != strconv.Itoa(l.port) && port.line > 0 && !l.refused["port"] {
		l.fail(port, "%d differs from the port in host, %s; keep one of them", l.port, inHost)
	}
	if len(l.Connection.Projects) == 0 && !l.refused["project"] {
		l.fail(l.last(l.entries, "connection", "project"), "missing; name at least one Kylin project")
	}
	if l.caFile != "" {
		caFile := l.last(l.entries, "connection", "ca_file")
		if text, err := readText(l.caFile); err != nil {
			l.fail(caFile, "%q: %v", l.caFile, err)
		} else if !x509.NewCertPool().AppendCertsFromPEM([]byte(text)) {
			l.fail(caFile, "%q holds no PEM certificate", l.caFile)
		} else {
			l.Connection.CA = text
		}
	}
}

func (l *loader) settleStateDir() {
	const folder = "kylin-autopilot"
	systemd, xdg, home := filepath.SplitList(l.getenv("STATE_DIRECTORY")), l.getenv("XDG_STATE_HOME"), l.getenv("HOME")
	switch {
	case l.State.Dir != "" || l.refused["dir"]:
	case len(systemd) > 0:
		l.State.Dir = systemd[0]
	case filepath.IsAbs(xdg):
		l.State.Dir = filepath.Join(xdg, folder)
	case home != "":
		l.State.Dir = filepath.Join(home, ".local", "state", folder)
	default:
		l.fail(l.last(l.entries, "state", "dir"), "missing, and none of STATE_DIRECTORY, XDG_STATE_HOME and HOME is set")
	}
}

// checkFreshness refuses values, set by entries, under which a model would go offline before its refresh is due.
func (l *loader) checkFreshness(m Models, entries []entry) {
	e := l.last(entries, "models", "refresh_after", "stale_after")
	if m.RefreshAfter >= m.StaleAfter && e.line > 0 && !l.refused["refresh_after"] && !l.refused["stale_after"] {
		l.fail(e, "refresh_after (%v) must be below stale_after (%v), or models go offline before they are refreshed",
			m.RefreshAfter, m.StaleAfter)
	}
}
