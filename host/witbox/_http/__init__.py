"""The one way out of a sandbox: HTTP requests that its grants allow."""
