#!/bin/sh
# Trains a Rasa project and serves it on 127.0.0.1, installing Rasa on first use (2.6 GB).
# Usage: serve_rasa.sh PROJECT [PORT]. Needs micromamba. WALLA_RASA names the folder to install in.
set -eu
home=${WALLA_RASA:-$HOME/.cache/walla/rasa}
rasa=$home/env/bin/rasa

if [ ! -x "$rasa" ]; then
    micromamba create -y -p "$home/env" -c conda-forge python=3.10 uv
    "$home/env/bin/uv" pip install --python "$home/env/bin/python" rasa==3.6.21
fi
export RASA_TELEMETRY_ENABLED=false SQLALCHEMY_SILENCE_UBER_WARNING=1 TF_CPP_MIN_LOG_LEVEL=3
cd "$1"
"$rasa" train --quiet --fixed-model-name bot
exec "$rasa" run --quiet --enable-api --interface 127.0.0.1 --port "${2:-5005}"
