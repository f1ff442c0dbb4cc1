"""The errors that users are meant to see."""


class InputError(ValueError):
    """A mistake in the data, the options or a model file. The message gives the problem, then the fix."""


class StorageError(InputError):
    """A file or a store could not be used, as when the disk is full. Nothing was lost."""
