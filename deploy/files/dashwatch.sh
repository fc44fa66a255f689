#!/bin/sh
# The service and the shell both start here, so that they share models, calibration and configuration.
export DASHWATCH_CONFIG=/etc/dashwatch/dashwatch.toml
export DASHWATCH_MODELS=/opt/dashwatch/models
export DASHWATCH_STATE=/var/lib/dashwatch
release=/opt/dashwatch/current
if [ "${0##*/}" = dashwatch-device-tests ]; then
    exec $release/bin/python -I -m pytest -p no:cacheprovider $release/share/dashwatch/tests/device "$@"
fi
exec $release/bin/python -I -m dashwatch "$@"
