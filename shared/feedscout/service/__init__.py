"""What a user can do, the same on one machine and on a deployment. The command line and the web app call this."""
