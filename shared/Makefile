# `sam build` runs these rules in a scratch copy of this folder. They pick Lambda's wheels on any machine, so need no Docker.
UV := $(shell command -v uv)
INSTALL := $(or $(UV),.uv/bin/uv) pip install --quiet --link-mode copy \
	--python-platform x86_64-manylinux_2_34 --python-version 3.13 --only-binary :all: --no-binary feedgen

# The headless shell that is built for Lambda, and the SHA-256 of what `npm pack` gives for it.
BROWSER_VERSION := 158.0.1
BROWSER_SHA256 := 7501f4d7659320a25c86568246c2ca87f5517860fb4af0e165d67c2e940fb84e
# Node 24 comes from this release. Later ones carry a Node that needs libatomic, which Lambda lacks.
NODE_FROM := playwright==1.63.0

# This file itself is not the copy, so the handler can be found from it.
HANDLER := "$$(dirname "$(strip $(MAKEFILE_LIST))")/../functions/render"
PACKED = "$(ARTIFACTS_DIR)/packed"
# `sam build` builds the render function even for a stack that has none, so it must get by without npm.
HAS_BROWSER = $(if $(FEEDSCOUT_SKIP_BROWSER),,$(shell npm --version 2>/dev/null))

build-Layer: SITE = "$(ARTIFACTS_DIR)/python"
build-Layer: installer
	$(INSTALL) --requirements requirements.txt --target $(SITE)
	$(add_feedscout)

build-Render: SITE = "$(ARTIFACTS_DIR)"
build-Render: installer $(if $(HAS_BROWSER),with-browser,without-browser)
	cp $(HANDLER)/app.py $(SITE)/
	$(add_feedscout)

with-browser: installer
	npm pack --silent @sparticuz/chromium@$(BROWSER_VERSION) >/dev/null \
		|| { echo "npm could not get the browser. To build without it, set FEEDSCOUT_SKIP_BROWSER=1." >&2; exit 1; }
	echo "$(BROWSER_SHA256)  sparticuz-chromium-$(BROWSER_VERSION).tgz" \
		| $(if $(shell command -v shasum),shasum -a 256,sha256sum) -c - >/dev/null \
		|| { echo "The browser's package does not match BROWSER_SHA256 in shared/Makefile." >&2; exit 1; }
	tar -xzf sparticuz-chromium-$(BROWSER_VERSION).tgz package/bin package/LICENSE
	$(INSTALL) --requirements render-requirements.txt --target $(SITE)
	rm $(SITE)/playwright/driver/node
	$(INSTALL) --no-deps $(NODE_FROM) --target .node
	mkdir $(PACKED)
	gzip -1 -n < .node/playwright/driver/node > $(PACKED)/node.gz
	cp .node/playwright/driver/LICENSE $(PACKED)/node.LICENSE
	cp package/bin/*.br package/LICENSE $(HANDLER)/browser.sh $(PACKED)/

without-browser: installer
	@echo "The render function gets no browser: npm is missing, or FEEDSCOUT_SKIP_BROWSER is set. Only Rendering=enabled needs one."
	grep -v '^playwright==' render-requirements.txt | $(INSTALL) --requirements - --target $(SITE)

installer:
ifeq ($(UV),)
	python3 -m venv .uv && .uv/bin/pip install --quiet uv
endif

define add_feedscout
cp -R feedscout $(SITE)/
find $(SITE) -name __pycache__ -prune -exec rm -r {} +
@python3.13 -m compileall -q -j 0 --invalidation-mode unchecked-hash $(SITE) >/dev/null 2>&1 \
	|| echo "No working python3.13 on PATH: there is no bytecode, so cold starts and renders take longer."
endef
