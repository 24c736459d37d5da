"""The API's routes that import and export watches."""

from feedscout.admin.routing import Routes

routes = Routes("token")
