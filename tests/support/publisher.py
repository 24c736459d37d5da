"""A small site with a downloads page."""

import hashlib


class Publisher:
    def __init__(self, site):
        self.site = site
        self.path = None
        self.move_to("/downloads")

    @property
    def parent(self):
        return self.site.url + self.path

    def url(self, name):
        return f"{self.site.url}/files/{name}"

    def content(self, name):
        return f"the content of {name}".encode()

    def move_to(self, path):
        self.site.routes.pop(self.path, None)
        self.path = path
        self.site.page(f'<a href="/about">About us</a> <a href="{path}">Downloads</a>', "/")

    def offer(self, *names, content=None, dead=()):
        """These files are linked, in this order. All others are gone."""
        for path in [path for path in self.site.routes if path.startswith("/files/")]:
            del self.site.routes[path]
        for name in set(names) - set(dead):
            data = content or self.content(name)
            etag = f'"{hashlib.sha256(data).hexdigest()}"'
            self.site.serve(f"/files/{name}", data, content_type="application/pdf", etag=etag)
        links = "".join(f'<li><a href="/files/{name}">{name}</a>' for name in names)
        self.site.page(f"<h1>Downloads</h1><ul>{links}</ul>", self.path)
