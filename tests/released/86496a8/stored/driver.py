import loop

PACKAGE = "loop"
NAME = "run"
LIMIT = "limit"
RECORDS = ["loop-core"]


def run(case):
    return loop.run(case.lookup, **case.limit_as("limit"))
