"""The verbs, and the model object that users hold."""
