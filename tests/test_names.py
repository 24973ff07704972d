import ast
from collections import defaultdict
from pathlib import Path

import trimtab


def test_no_two_classes_share_a_public_name():
    package, modules_by_name = Path(trimtab.__file__).parent, defaultdict(list)
    for path in sorted(package.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                modules_by_name[node.name].append(str(path.relative_to(package)))
    assert {name: modules for name, modules in modules_by_name.items() if len(modules) > 1} == {}
