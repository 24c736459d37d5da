"""The web app and the API: one WSGI app, behind a Function URL or `feedscout serve`."""
