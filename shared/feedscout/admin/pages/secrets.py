"""The page that lists a user's secrets, and takes their values."""

from feedscout.admin.routing import Routes

routes = Routes("session")
