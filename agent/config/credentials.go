package config

import (
	"errors"
	"net/http"
	"strings"

	"github.com/kylin-autopilot/kylin-autopilot/kylinapi"
)

func username(text string) (string, error) {
	if strings.Contains(text, ":") {
		return "", errors.New("a user name cannot hold a colon")
	}
	return text, nil
}

// settleCredentials makes the Authorization value. KYLIN_PASSWORD, with a username, wins over the files.
func (l *loader) settleCredentials() {
	c := &l.Connection
	source, password := l.credentialSource(), l.getenv("KYLIN_PASSWORD")
	switch {
	case l.refused["username"] || l.refused["password_file"] || l.refused["Authorization"]:
		return
	case password != "" && c.Username != "":
	case source.name == "Authorization":
		// A value that was copied from a web page may have a no-break space after "Basic".
		c.Authorization = Secret(strings.ReplaceAll(string(l.header), "\u00a0", " "))
		request := http.Request{Header: http.Header{"Authorization": {string(c.Authorization)}}}
		if user, _, ok := request.BasicAuth(); ok {
			c.Username = user
		}
		return
	case source.name == "password":
		password = string(l.password)
	case source.name == "password_file":
		var err error
		if password, err = readPassword(l.passwordFile); err != nil {
			l.fail(source, "cannot use the file that it names: %v", err)
		}
	case password == "":
		l.fail(l.last(l.entries, "connection", "password"),
			"missing; set password, password_file, the KYLIN_PASSWORD variable or [header] Authorization")
	}
	if c.Username == "" {
		l.fail(l.last(l.entries, "connection", "username"), "missing; name the Kylin account")
	}
	c.Authorization = Secret(kylinapi.BasicAuth(c.Username, password))
}

// credentialSource returns the last entry that gives a secret. One file may not
// give two: Kylin counts refused logins, so a wrong guess has a price.
func (l *loader) credentialSource() entry {
	inForce := map[string]bool{"password": l.password != "", "password_file": l.passwordFile != "", "Authorization": l.header != ""}
	var source entry
	for _, e := range l.entries {
		if k, _ := find(l.table, e); !inForce[e.name] || e.value(k.traits) == "" {
			continue
		}
		if source.file == e.file && source.name != e.name {
			l.fail(e, "%s is set too, on line %d; keep one of them", source.name, source.line)
		}
		source = e
	}
	return source
}

func readPassword(file string) (string, error) {
	text, err := readText(file)
	password := strings.Trim(text, "\n")
	switch {
	case err != nil:
		return "", err
	case password == "":
		return "", errors.New("the file is empty")
	case strings.Contains(password, "\n"):
		return "", errors.New("the file has several lines; it must hold the password alone")
	}
	return password, nil
}
