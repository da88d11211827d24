"""Times explain's page in a browser, on a profile of 100,000 contexts: from asking for the page, or
from a click or a key, until the result is drawn."""

import random
import statistics
import sys
import time

from harness import TESTS, figure, kept, run

sys.path.append(str(TESTS / "tools"))
from browser import browser

CONTEXTS, FUNCTIONS, DEEPEST = 100_000, 10_000, 60


def write_profile(path):
    """Each context extends an earlier one, and a few hold most of the counts."""
    chance, stacks = random.Random(1), [["main"]]
    with open(path, "w") as stream:
        while len(stacks) <= CONTEXTS:
            callers = stacks[int(len(stacks) * chance.random() ** 0.5)][: DEEPEST - 1]
            stacks.append([*callers, f"function{chance.randrange(FUNCTIONS)}"])
            context = " @ ".join(f"{name}:1" for name in callers)
            function, count = stacks[-1][-1], int(chance.paretovariate(1))
            print("line", context, function, 0, 1, count, sep="\t", file=stream)


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def main():
    profile = kept("page.stream", write_profile)
    making = seconds(run, "explain", "-f", "html", "-o", "page.html", profile)
    figure("page of 100,000 contexts: written in", f"{making:.2f} s")
    times = {"opens": [], "zooms": [], "searches": []}
    with browser() as page:
        for _ in range(7):
            times["opens"].append(seconds(page.open, "page.html"))
            times["zooms"].append(seconds(page.click, page.frame(page.labels()[2])))
            page.press("/")
            times["searches"].append(seconds(page.press, "7"))
    for what, taken in times.items():
        result = f"{statistics.median(taken):.3f} s (at most {max(taken):.3f})"
        figure(f"page of 100,000 contexts: {what} in", result)


if __name__ == "__main__":
    main()
