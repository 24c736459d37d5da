"""What a user can do, the same on one machine and on a deployment. Front ends call this and nothing deeper."""
