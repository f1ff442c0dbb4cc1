"""Results as people read them. Nothing is computed here."""
