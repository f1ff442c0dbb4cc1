"""Results as HTML pages that need no network and run no script."""
