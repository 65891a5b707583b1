"""`tightwire.lag`."""


def lag() -> None:
    raise NotImplementedError
