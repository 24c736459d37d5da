"""The home page: what has changed in all of a user's watches."""

from feedscout.admin.routing import Routes

routes = Routes("session")
