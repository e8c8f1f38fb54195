"""What puts the usual HTTP clients on `_http.Reply`, both in a sandbox and in unit tests."""
