"""What goes together, and what comes after what: frequent itemsets, rules and ordered patterns."""
