import ast
from collections import Counter
from pathlib import Path

import probe


def test_no_two_classes_share_a_name():
    trees = [ast.parse(path.read_bytes()) for path in Path(probe.__file__).parent.rglob("*.py")]
    names = Counter(
        each.name for tree in trees for each in tree.body if isinstance(each, ast.ClassDef)
    )
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
