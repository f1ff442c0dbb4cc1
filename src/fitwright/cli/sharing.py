"""Groups of options, each declared once as a function's signature and spliced into the commands that take it."""

import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def with_options(*groups: Command) -> Callable[[Command], Command]:
    """The command takes them through its `**options`."""

    def splice(command: Any) -> Command:
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for function in (command, *groups)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind is not parameter.VAR_KEYWORD
        ]
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return splice
