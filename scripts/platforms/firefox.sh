#!/bin/sh
# Installs Firefox and Puppeteer. Playwright needs commands that Firefox ESR does not have.
set -eu
scripts/need.sh "${TIGHTWIRE_FIREFOX:-firefox-esr}" firefox-esr
[ -d .tools/puppeteer/node_modules/puppeteer-core ] ||
  npm install --prefix .tools/puppeteer --no-audit --no-fund --loglevel=error puppeteer-core@24.43.1
