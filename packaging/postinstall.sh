#!/bin/sh
set -eu
/usr/share/kylin-autopilot/setup.sh

if [ -d /run/systemd/system ]; then
	# Builds go on in Kylin meanwhile, and the new version takes them over.
	systemctl try-restart kylin-autopilot.service ||
		echo "kylin-autopilot: the service did not start again; see journalctl -u kylin-autopilot" >&2
	# This starts the sync timer too, if the version before had none.
	systemctl try-restart kylin-autopilot-run.timer ||
		echo "kylin-autopilot: the timer did not start again; see systemctl status kylin-autopilot-run.timer" >&2
fi

# For a first installation dpkg passes "configure" and no old version, and rpm 1.
if [ "$1${2:-}" = configure ] || [ "$1" = 1 ]; then
	cat <<'END'
kylin-autopilot is installed, and not started. Next:
  1. Set host, project, username and cron in /etc/kylin-autopilot/autopilot.ini
  2. Put the account's password in /etc/kylin-autopilot/password
  3. sudo -u kylin-autopilot kylin-autopilot check
  4. sudo -u kylin-autopilot kylin-autopilot --run-now --dry-run
  5. sudo systemctl enable --now kylin-autopilot
END
fi
