"""Spells the keyword arguments of `tightwire.lag` for the command line."""

import json


def flags(window):
    spelled = ["--value", ",".join(window["values"])]
    for option in ("partition_by", "order_by", "sorted_by"):
        spelled += [f"--{option.replace('_', '-')}", ",".join(window[option])]
    if "offset" in window:
        spelled += ["--offset", window["offset"]]
    if "default" in window:
        spelled += ["--default", json.dumps(window["default"])]
    if "delta" in window:
        spelled += ["--delta", window["delta"]]
    return spelled
