"""The places where an index can live: a folder, a web server, an S3 bucket or an OCI registry."""
