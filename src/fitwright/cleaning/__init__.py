"""The user's own cleaning and feature steps, which are saved in the model."""
