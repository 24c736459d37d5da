import base64

import pytest


@pytest.fixture
def function_url(aws, monkeypatch):
    """Sends the admin function an event of payload version 2.0, and gives its answer with the body decoded."""
    monkeypatch.setenv("FEEDSCOUT_FETCH_FUNCTION", "fetch")
    monkeypatch.setenv("FEEDSCOUT_NOTIFY_FUNCTION", "notify")

    def send(method, path, query="", headers=(), **parts):
        event = {
            "version": "2.0",
            "rawPath": path,
            "rawQueryString": query,
            "headers": {"host": "admin.example", **dict(headers)},
            "requestContext": {"http": {"method": method, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"}},
        }
        answer = aws.invoke("admin", event | parts)
        assert answer["isBase64Encoded"]
        return answer | {"body": base64.b64decode(answer["body"]).decode()}

    return send
