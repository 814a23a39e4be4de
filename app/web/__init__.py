"""The web process: sign-in, the review routes and the pages."""
