"""Rendering through the render function, with a loopback server in place of Lambda."""

import io
import json
import random
import threading
import zlib
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import pytest

from feedscout.aws import renderer as module
from feedscout.aws.backend import aws_backend
from feedscout.aws.clients import RENDER_CLIENT, Clients
from feedscout.aws.render_payload import MAX_UNPACKED_BYTES, pack_job, pack_outcome, unpack
from feedscout.aws.renderer import PARALLEL_INVOCATIONS, LambdaRenderer
from feedscout.browser.job import Exchange, Outcome, Rendered, RenderJob
from feedscout.errors import PlatformError
from feedscout.fetch.browser_fetcher import BrowserFetcher
from tests.aws.test_scheduler import triggers
from tests.support.apps import serve_app
from tests.support.render_runtime import job_for
from tests.support.worlds import RenderFunction

LAMBDAS_LIMIT = 6 * 1024 * 1024
INVOKE = "/2015-03-31/functions/render/invocations"
PAGE = Rendered(url="http://127.0.0.1/page", html="<p>Fähre \ud83d 2", text="Fähre 2")


def noise(megabytes):
    """Text that takes this much after compression and base64."""
    return b64encode(random.Random(1).randbytes(int(megabytes * 750_000))).decode()


@pytest.fixture
def answer(other_site, monkeypatch):
    """Has Lambda give this reply, and renders through the real client."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", other_site.url)
    render = LambdaRenderer(Clients(), "render")

    def answer(body, status=200, job=None, **headers):
        other_site.serve(INVOKE, json.dumps(body), status=status, content_type="application/json", **headers)
        return render(job or job_for())

    return answer


def test_a_job_and_its_outcome_arrive_as_they_were(answer):
    job = job_for(html="<p>Fähre", secrets={"pin": "1234"})
    assert unpack(RenderJob, json.loads(json.dumps(pack_job(job)))) == job
    assert answer(pack_outcome(Outcome(page=PAGE))) == Outcome(page=PAGE)


def test_a_page_of_the_largest_size_fits_both_ways():
    html = "".join(f'<li class="item"><a href="/jobs/{n}">Deckhand, berth {n}</a></li>' for n in range(150_000))
    page = replace(PAGE, html=html, screenshot=noise(4))
    assert len(html) > 10_000_000
    assert len(json.dumps(pack_job(job_for(html=html)))) < LAMBDAS_LIMIT
    assert unpack(Outcome, pack_outcome(Outcome(page=page))).page == page


def test_an_outcome_that_is_too_large_loses_its_replies_first_and_then_fails():
    exchange = Exchange(kind="data", url="http://127.0.0.1/api", reply=noise(6.1))
    payload = pack_outcome(Outcome(page=replace(PAGE, exchanges=(exchange,))))
    assert unpack(Outcome, payload).page == replace(PAGE, exchanges=(replace(exchange, reply=None),))
    assert LAMBDAS_LIMIT > len(json.dumps(pack_outcome(Outcome(page=replace(PAGE, html=noise(5.8)))))) > 5_800_000
    failure = unpack(Outcome, pack_outcome(Outcome(page=replace(PAGE, html=exchange.reply)))).failure
    assert failure.message.startswith("the rendered page is too large for the render function")


def test_a_job_that_is_too_large_fails_its_check_unsent(answer, other_site):
    failure = answer({}, job=replace(job_for(), document=noise(6.1))).failure
    assert (failure.message.startswith("the page is too large"), other_site.paths) == (True, [])


@pytest.mark.parametrize(
    ("kind", "text", "told"),
    [
        ("Sandbox.Timedout", "RequestId: 1 Error: Task timed out after 100.00 seconds", "timed out"),
        (None, "2031-05-01T00:00:00Z 1 Task timed out after 100.10 seconds", "timed out"),
        ("Runtime.OutOfMemory", "RequestId: 1 Error: Runtime exited with error: signal: killed", "memory"),
        ("Runtime.ExitError", "RequestId: 1 Error: Runtime exited with error: signal: killed", "memory"),
    ],
)
def test_a_timeout_or_lack_of_memory_fails_the_check(answer, kind, text, told):
    failure = answer({"errorType": kind, "errorMessage": text}, x_amz_function_error="Unhandled").failure
    assert (told in failure.message, failure.lacks_browser) == (True, False)


def test_a_fault_of_the_function_is_the_platforms_and_is_not_quoted(answer):
    with pytest.raises(PlatformError, match=r"^the render function failed; its logs say why$"):
        answer({"errorType": "OSError", "errorMessage": "hunter2"}, x_amz_function_error="Unhandled")


@pytest.mark.parametrize(
    ("status", "code"), [(500, "ServiceException"), (403, "AccessDeniedException"), (404, "ResourceNotFoundException")]
)
def test_a_fault_of_lambda_is_the_platforms_and_the_page_is_not_run_again(answer, other_site, status, code):
    with pytest.raises(PlatformError, match=code):
        answer({}, status, x_amzn_errortype=code)
    assert other_site.paths == [INVOKE]


def test_throttling_is_waited_out_for_a_minute(answer, other_site, monkeypatch):
    slept = []
    monkeypatch.setattr(module, "time", SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept)))
    with pytest.raises(PlatformError, match="TooManyRequestsException"):
        answer({}, 429, x_amzn_errortype="TooManyRequestsException")
    assert module.WAIT_SECONDS - 5 < sum(slept) <= module.WAIT_SECONDS

    module.time.sleep = lambda _: other_site.serve(INVOKE, json.dumps(pack_outcome(Outcome(page=PAGE))))
    assert answer({}, 429, x_amzn_errortype="TooManyRequestsException").page == PAGE


@pytest.mark.parametrize(
    "inside",
    [lambda: b"[]", lambda: b'{"page": {}}', lambda: b"[" * 100_000, lambda: b"{}" + b" " * 2 * MAX_UNPACKED_BYTES],
)
def test_a_reply_that_is_no_outcome_fails_the_check(answer, inside):
    for body in (None, {"packed": "a"}, {"packed": b64encode(zlib.compress(inside(), 1)).decode()}):
        assert answer(body).failure.message == "the render function's reply could not be read"


def test_one_worker_runs_few_renders_at_once_and_the_rest_go_back(monkeypatch):
    monkeypatch.setattr(module, "WAIT_SECONDS", 0.05)
    begun, may_end = threading.Semaphore(0), threading.Event()

    def slowly(_):
        begun.release()
        may_end.wait(30)
        return Outcome(page=PAGE)

    render = LambdaRenderer({RENDER_CLIENT: RenderFunction(slowly)}, "render")
    with ThreadPoolExecutor(PARALLEL_INVOCATIONS) as pool:
        running = [pool.submit(render, job_for()) for _ in range(PARALLEL_INVOCATIONS)]
        assert all(begun.acquire(timeout=30) for _ in running)
        with pytest.raises(PlatformError, match="busy"):
            render(job_for())
        may_end.set()
    assert [each.result().page for each in running] + [render(job_for()).page] == [PAGE] * (PARALLEL_INVOCATIONS + 1)


def test_a_render_that_could_outlast_its_batch_is_not_begun():
    render = LambdaRenderer({RENDER_CLIENT: RenderFunction(lambda _: Outcome(page=PAGE))}, "render")
    with module.renders_beginning_within(timedelta(minutes=9)):
        assert render(job_for()).page == PAGE
    with module.renders_beginning_within(timedelta(0)), pytest.raises(PlatformError, match="no time left"):
        render(job_for())
    assert render(job_for()).page == PAGE


def test_a_stack_without_the_function_says_how_to_add_it(aws, site):
    aws.backend = replace(aws.backend, make_fetcher=aws_backend(aws.environment).make_fetcher)
    serve_app(site)
    aws.save()
    aws.fire()
    assert aws.show()["last_error"] == (
        "nothing found: the page is an empty JavaScript shell, and this stack has no render function; "
        "add it with `sam deploy --parameter-overrides Rendering=enabled`"
    )


@pytest.mark.parametrize(("report", "is_retried"), [("Sandbox.Timedout", False), ("Runtime.ImportModuleError", True)])
def test_only_a_fault_of_the_platform_sends_the_message_back(aws, site, report, is_retried):
    def invoke(**_):
        return {"FunctionError": "Unhandled", "Payload": io.BytesIO(json.dumps({"errorType": report}).encode())}

    renderer = LambdaRenderer({RENDER_CLIENT: SimpleNamespace(invoke=invoke)}, "render")
    aws.backend = replace(aws.backend, make_fetcher=partial(BrowserFetcher, renderer=renderer))
    serve_app(site)
    aws.save(render="always")
    message = {"messageId": "1", "body": triggers(aws)[0]["Target"]["Input"]}
    failed = aws.invoke("fetch", {"Records": [message]})["batchItemFailures"]
    aws.settle(lambda: True)
    assert (bool(failed), aws.show()["error_count"]) == (is_retried, int(not is_retried))
