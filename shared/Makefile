# `sam build` runs this rule in a scratch copy of this folder. It picks Lambda's wheels on any machine, so needs no Docker.
UV := $(shell command -v uv)
SITE = "$(ARTIFACTS_DIR)/python"

build-Layer:
ifeq ($(UV),)
	python3 -m venv .uv && .uv/bin/pip install --quiet uv
endif
	$(or $(UV),.uv/bin/uv) pip install --quiet --requirements requirements.txt --target $(SITE) --link-mode copy \
		--python-platform x86_64-manylinux_2_34 --python-version 3.13 --only-binary :all: --no-binary feedgen
	cp -R feedscout $(SITE)/
	find $(SITE) -name __pycache__ -prune -exec rm -r {} +
	@python3.13 -m compileall -q -j 0 --invalidation-mode unchecked-hash $(SITE) >/dev/null 2>&1 \
		|| echo "No working python3.13 on PATH: the layer has no bytecode, so cold starts take longer."
