"""Stand-ins that watch or break the pipeline's calls to its platform."""

from dataclasses import replace


class Crash(Exception):  # noqa: N818
    """As a listener, it lets some calls pass and fails all later ones, as if the worker had died."""

    def __init__(self, after):
        self.left, self.happened = after, False

    def __call__(self, _):
        self.left -= 1
        if self.left < 0:
            self.happened = True
            raise self


class Outbox(list):
    def send(self, group, body):
        self.append(body)


class _Spy:
    def __init__(self, name, port, listener):
        self._name, self._port, self._listener = name, port, listener

    def __getattr__(self, method):
        if method == "put_many":  # on AWS each is a call of its own
            return lambda objects: [self.put(*each) for each in objects]

        def call(*arguments, **options):
            self._listener(f"{self._name}.{method}")
            return getattr(self._port, method)(*arguments, **options)

        return call


def spied(backend, listener):
    """The listener hears of each call before it is made, as `table.swap` and the like."""
    ports = ("table", "bucket", "vault", "jobs", "spider_jobs", "scheduler")
    return replace(backend, **{name: _Spy(name, getattr(backend, name), listener) for name in ports})
