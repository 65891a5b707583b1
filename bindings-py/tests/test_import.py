import sys

from support.process import run


def test_the_slow_modules_wait_for_their_first_use():
    program = """
import sys
before = set(sys.modules)
import tightwire
print(*{"typing", "dataclasses", "json", "re"} & set(sys.modules) - before)
print(tightwire.mysql.__name__, tightwire.vtp.__name__, tightwire.inspect.__name__)
"""
    assert run([sys.executable, "-c", program]) == b"\ntightwire.mysql tightwire.vtp inspect\n"
