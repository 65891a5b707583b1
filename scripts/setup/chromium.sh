#!/bin/sh
# TIGHTWIRE_CHROMIUM names another Chromium or Chrome.
set -eu
scripts/need.sh "${TIGHTWIRE_CHROMIUM:-chromium}" chromium
