"""The render function's handler, with small stand-ins for its programs. tests/stack runs the real ones."""

import gzip
import io
import re
import shutil
import subprocess
import sys
import tarfile
from importlib.metadata import packages_distributions
from pathlib import Path

import brotli
import psutil
import pytest

from tests.support.render_runtime import job_for, render_runtime
from tests.support.worlds import ROOT

FUNCTION = ROOT / "functions" / "render"
RUN_THE_BROWSER = """
import base64, subprocess, tempfile
from feedscout.browser.job import Outcome, Rendered

def render_here(job, browser):
    script = base64.b64decode(job.document).decode()
    printed = subprocess.check_output([browser, script], cwd=tempfile.mkdtemp(), text=True)
    return Outcome(page=Rendered(url=job.url, html=str(job.seconds), text=printed.strip()))

app.render_here = render_here
"""
"""The stand-in for the browser runs its last argument, which is the job's document, as a shell script."""


@pytest.fixture
def package(tmp_path):
    packed = shutil.copytree(FUNCTION, tmp_path / "package") / "packed"
    packed.mkdir()
    shutil.copy(FUNCTION / "browser.sh", packed)
    (packed / "node.gz").write_bytes(gzip.compress(b"node"))
    (packed / "chromium.br").write_bytes(brotli.compress(b'#!/bin/sh\nfor last; do :; done\neval "$last"\n'))
    for name, member in {"al2023": "lib/libnss3.so", "fonts": "fonts/a.ttf", "swiftshader": "libEGL.so"}.items():
        with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
            archive.addfile(tarfile.TarInfo(member))
        (packed / f"{name}.tar.br").write_bytes(brotli.compress(data.getvalue()))
    return packed.parent


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def render(package, scratch):
    with render_runtime(sys.executable, package, scratch, RUN_THE_BROWSER) as render:
        yield render


def printed(render, script):
    return render(job_for(html=script)).page.text


def test_the_browser_starts_with_lambdas_flags_and_its_own_libraries_and_fonts(render):
    flags = printed(render, 'echo "$1 $2 $3 $4 $#"')
    assert flags == "--no-sandbox --no-zygote --in-process-gpu --disable-dev-shm-usage 5"
    found = printed(render, 'ls "$LD_LIBRARY_PATH"; ls "$FONTCONFIG_PATH/fonts"; cat "$PLAYWRIGHT_NODEJS_PATH"')
    assert found.split() == ["libnss3.so", "a.ttf", "node"]


def test_a_render_leaves_no_file_and_no_process(render):
    folder, orphan = printed(render, "touch left; pwd; sleep 60 >/dev/null 2>&1 & echo $!").split()
    assert not Path(folder).exists()
    assert sys.platform != "linux" or not psutil.pid_exists(int(orphan))


def test_the_programs_are_unpacked_once_and_again_only_after_one_was_touched(render):
    stamp = 'ls -l --full-time "$PLAYWRIGHT_NODEJS_PATH"'
    assert printed(render, stamp) == printed(render, stamp)
    printed(render, 'echo changed > "$LD_LIBRARY_PATH/libnss3.so"')
    assert printed(render, 'cat "$LD_LIBRARY_PATH/libnss3.so"') == ""
    printed(render, 'touch "$LD_LIBRARY_PATH/added.so"')
    assert printed(render, 'ls "$LD_LIBRARY_PATH"') == "libnss3.so"


def test_a_new_runtime_removes_the_folder_of_an_ended_one_alone(render, package, scratch):
    folders = [printed(render, 'echo "$FONTCONFIG_PATH"')]
    for _ in range(2):
        with render_runtime(sys.executable, package, scratch, RUN_THE_BROWSER) as later:
            folders.append(printed(later, 'echo "$FONTCONFIG_PATH"'))
    assert [Path(folder).exists() for folder in folders] == [True, False, True]


def test_a_render_is_given_no_more_time_than_the_invocation_has(render):
    assert [render(job_for(html=":", seconds=60), left).page.html for left in (100, 50)] == ["60", "30"]


def test_an_unexpected_error_in_a_render_fails_that_check_alone(render):
    failure = render(job_for(html="exit 1")).failure
    assert failure.message == "the render function could not run the page (CalledProcessError)"
    assert printed(render, "echo next") == "next"


def test_a_function_that_was_built_without_its_browser_says_so(scratch):
    with render_runtime(sys.executable, FUNCTION, scratch) as render:
        failure = render(job_for()).failure
    assert (failure.lacks_browser, failure.message.endswith("run `sam build && sam deploy`")) == (True, True)


def test_its_pins_are_the_tested_ones_and_cover_what_it_imports():
    def pins(path):
        return dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / path).read_text()))

    own = pins("shared/render-requirements.txt")
    assert own.items() <= pins("requirements/browser.txt").items()
    script = "import sys; old = {*sys.modules}; import app, feedscout.browser.worker; print(*{*sys.modules} - old)"
    modules = subprocess.check_output([sys.executable, "-Bc", script], cwd=FUNCTION, text=True).split()
    known = packages_distributions() | {"backports": ["backports.zstd"]}  # others share that namespace
    imported = {re.sub("[._]", "-", name.lower()) for each in modules for name in known.get(each, ())}
    assert imported - own.keys() - {"feedscout"} == set(), "add them to functions/render/requirements.in"
