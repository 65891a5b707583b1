"""`tightwire.inspect`."""


def inspect() -> None:
    raise NotImplementedError
