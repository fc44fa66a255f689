#!/bin/sh
# The service and the shell both start here, so that they share models, calibration and configuration.
export DASHWATCH_CONFIG=/etc/dashwatch/dashwatch.toml
export DASHWATCH_MODELS=/opt/dashwatch/models
export DASHWATCH_STATE=/var/lib/dashwatch
exec /opt/dashwatch/current/bin/python -I -m dashwatch "$@"
