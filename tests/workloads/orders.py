"""Formats, compares and compiles text with other parts of the library than mix.py uses, so that a
build trained on that one can be timed on this one. Usage: python3 orders.py ROUNDS"""

import difflib
import pprint
import re
import sys
import textwrap


class Order:
    def __init__(self, line):
        self.item, number, price = re.fullmatch(r"(\w+),(\d+),(\d+)", line).groups()
        self.price = int(number) * int(price)


with open(textwrap.__file__) as file:
    source = file.read()
total = 0
for turn in range(int(sys.argv[1])):
    orders = [Order(f"item{(i * 7 + turn) % 41},{i % 13},{i * 31 % 97}") for i in range(600)]
    by_item = {}
    for order in sorted(orders, key=lambda order: order.price):
        by_item.setdefault(order.item, []).append(order.price)
    lines = pprint.pformat(by_item, width=50).splitlines()
    wrapped = textwrap.wrap(source[:6000], 60)
    total += len(list(difflib.unified_diff(lines, lines[::2] + wrapped)))
    total += len(compile(source, "textwrap", "exec").co_names)
print(total)
