"""Checks the folders that exports.mjs wrote, and the requests that the agent loop's test saved."""

import json
import sys
from pathlib import Path

from sdks import check_request


def as_request(dialect, saved):
    if isinstance(saved, dict):
        return saved
    if dialect == "bedrock":
        return {"toolConfig": {"tools": saved}}
    return {"tools": [{"functionDeclarations": saved}] if dialect == "gemini" else saved}


for folder in sys.argv[1:]:
    paths = sorted(Path(folder).glob("*.json"))
    assert paths, f"nothing to check in {folder}"
    for path in paths:
        check_request(path.stem, as_request(path.stem, json.loads(path.read_text())))
    print(f"{folder}: the Python SDKs accept {', '.join(path.stem for path in paths)}")
