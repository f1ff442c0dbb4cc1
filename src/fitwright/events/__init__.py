"""Columns made from other tables, for each row as of its cut-off: event logs, links between keys, and lookups."""
