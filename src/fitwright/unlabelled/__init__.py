"""What a table says without a target: its segments, its main directions, and its odd rows."""
