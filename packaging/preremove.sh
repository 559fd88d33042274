#!/bin/sh
set -eu
# For a removal dpkg passes "remove", and rpm 0. An upgrade leaves the models online.
[ "$1" = remove ] || [ "$1" = 0 ] || exit 0

units="kylin-autopilot-run.timer kylin-autopilot-sync.timer kylin-autopilot-run.service kylin-autopilot-sync.service kylin-autopilot.service"
for unit in $units; do
	if [ -d /run/systemd/system ]; then
		systemctl stop "$unit" || true # stand-down fails, and says so, if a run goes on
	fi
	systemctl disable "$unit" 2>/dev/null || true # the machine may have no systemd
done

# With no password, no state and the sample's settings, it was never set up.
[ -s /etc/kylin-autopilot/password ] || [ -n "$(ls /var/lib/kylin-autopilot)" ] ||
	! cmp -s /etc/kylin-autopilot/autopilot.ini /usr/share/kylin-autopilot/autopilot.ini || exit 0

echo "kylin-autopilot: taking the agent's models offline, since nothing will refresh them."
runuser -u kylin-autopilot -- /usr/bin/kylin-autopilot stand-down || cat >&2 <<'END'
kylin-autopilot: WARNING: stand-down failed. Any AUTOPILOT_* model that is still online answers
kylin-autopilot: with data that is no longer refreshed. Switch those models offline in Kylin, or
kylin-autopilot: install the package again and run: sudo -u kylin-autopilot kylin-autopilot stand-down
END
