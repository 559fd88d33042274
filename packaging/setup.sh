#!/bin/sh
# Makes the service's user, settings, password file and state folder, and keeps any that exist. Run it as root.
set -eu
name=kylin-autopilot

getent group $name >/dev/null || groupadd --system $name
getent passwd $name >/dev/null ||
	useradd --system --gid $name --home-dir /var/lib/$name --no-create-home --shell /usr/sbin/nologin $name

install -d -m 700 -o $name -g $name /var/lib/$name
# The folder is closed to others, since the settings can hold secrets.
install -d -m 750 -o root -g $name /etc/$name
[ -e /etc/$name/autopilot.ini ] || install -m 644 "$(dirname "$0")/autopilot.ini" /etc/$name
[ -e /etc/$name/password ] || install -m 600 -o $name -g $name /dev/null /etc/$name/password

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
