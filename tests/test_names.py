import ast
from collections import defaultdict
from pathlib import Path

import lodger


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for file in Path(lodger.__file__).parent.rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(str(file))
    assert len(places) > 100
    assert {name: files for name, files in places.items() if files[1:]} == {}
