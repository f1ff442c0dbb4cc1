"""The one error that users are meant to see."""


class InputError(ValueError):
    """A mistake in the data, the options or a model file. The message gives the problem, then the fix."""
