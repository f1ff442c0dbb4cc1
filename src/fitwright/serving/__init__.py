"""The HTTP server and its page: a thin layer over a model and a store."""
