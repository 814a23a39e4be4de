"""The command line, the web server, background jobs, and import and export."""
