"""Whether new rows are like the training rows, and what that does to a model."""
