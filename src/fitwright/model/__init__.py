"""What is saved and served."""
