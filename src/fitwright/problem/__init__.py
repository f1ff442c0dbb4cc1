"""What is to be found, how it is judged, and how rows are split."""
