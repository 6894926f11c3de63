"""Holds the requests that tests/vendors/sdk.rs wrote down against the vendors' own types.

Usage: check.py REQUESTS.jsonl
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from vendors import Json, Request, check_for

# Fields that hold a tool's schema, its arguments or its result, in which any name is allowed.
FREE_FORM = {"parameters", "input_schema", "parametersJsonSchema", "args", "response"}


def objects(value: object, place: str) -> Iterator[tuple[str, Json]]:
    """Each object of a request that has fixed fields, with a name for its kind of place."""
    if isinstance(value, list):
        for item in value:
            yield from objects(item, place)
    elif isinstance(value, dict):
        place += f"({value.get('type', value.get('role', ''))})"
        yield place, value
        for name, field in value.items():
            if name not in FREE_FORM and (name, value.get("type")) != ("input", "tool_use"):
                yield from objects(field, f"{place}.{name}")


def problem(request: Request) -> str | None:
    try:
        check_for(request)(request)
    except ValueError as error:
        return str(error)
    return None


def blind_spots(request: Request, tried: set[str]) -> Iterator[str]:
    """The places not yet `tried` where the check would let an unknown field through."""
    for place, fields in objects(request.body, check_for(request).__name__):
        if place not in tried:
            tried.add(place)
            fields["noSuchField"] = 1
            if problem(request) is None:
                yield place
            del fields["noSuchField"]


def main(path: Path) -> None:
    requests = [Request(**json.loads(line)) for line in path.read_text("utf-8").splitlines()]
    failures: dict[str, str] = {}
    tried: set[str] = set()
    for request in requests:
        if words := problem(request):
            failures.setdefault(words, request.case)
        else:
            for place in blind_spots(request, tried):
                failures[f"an unknown field is not refused in {place}"] = request.case
    for words, case in list(failures.items())[:20]:
        print(f"{case}: {words:.1500}\n", file=sys.stderr)
    if failures or not requests:
        sys.exit(f"{len(failures)} different problems in {len(requests)} requests")
    counts = Counter(check_for(request).__name__.removeprefix("check_") for request in requests)
    print(f"{len(requests)} requests are valid: {dict(counts)}.")
    print(f"An unknown field is refused in each of {len(tried)} kinds of place.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
