import re
from collections import Counter
from pathlib import Path

import l2g

# From the bottom up. A module may import from its own layer and those below.
LAYERS = [
    {"version", "errors", "tables", "options"},
    {"io"},
    {"genome"},
    {"readers"},
    {"loci"},
    {"colocalisation"},
    {"evidence"},
    {"knowledge"},
    {"matrix"},
    {"model"},
    {"training"},
    {"results"},
    {"report"},
    {"pipeline"},
    {"api", "reference"},
    {"cli", "__init__", "__main__"},
]


def test_no_import_points_upward():
    root = Path(l2g.__file__).parent
    level = {name: number for number, names in enumerate(LAYERS) for name in names}
    upward = [
        f"{path.relative_to(root)} imports {name}"
        for path in root.rglob("*.py")
        for name in re.findall(r"^\s*from l2g(?:\.| import )(\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
        if level[name] > level[path.relative_to(root).parts[0].removesuffix(".py")]
    ]
    assert upward == []


def test_no_file_or_class_name_means_two_things():
    files = [path for path in Path(l2g.__file__).parent.rglob("*.py") if path.name != "__init__.py"]
    classes = [
        name for path in files for name in re.findall(r"^class ([A-Z]\w+)", path.read_text("utf-8"), re.MULTILINE)
    ]
    assert [name for name, count in Counter([path.name for path in files] + classes).items() if count > 1] == []
