#!/bin/sh
# Starts the headless shell that lies beside this script, in the way that Lambda needs.
# Its kernel allows no sandbox and no zygote, and it has no /dev/shm.
here=${0%/*}
export LD_LIBRARY_PATH="$here/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" FONTCONFIG_PATH="$here"
exec "$here/chromium" --no-sandbox --no-zygote --in-process-gpu --disable-dev-shm-usage "$@"
