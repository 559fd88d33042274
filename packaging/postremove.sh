#!/bin/sh
set -eu
# Only dpkg purges. The user stays, so that no other account inherits its number.
if [ "$1" = purge ]; then
	rm -rf /var/lib/kylin-autopilot /etc/kylin-autopilot/password
	[ ! -d /etc/kylin-autopilot ] || rmdir --ignore-fail-on-non-empty /etc/kylin-autopilot
fi

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
