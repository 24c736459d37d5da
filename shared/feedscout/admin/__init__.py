"""The web app and the API: one Powertools app, behind a Function URL or `feedscout serve`."""
