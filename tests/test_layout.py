"""The source is laid out so that a newcomer can follow it, and the docs link only to what exists."""

import ast
import graphlib
import re
from collections import Counter, defaultdict
from functools import cache
from importlib.util import resolve_name

import pytest

from support import ROOT

ALLOWED = {
    "selection": set(),
    "prosody": set(),
    "protocols": {"selection"},
    "behaviours": {"selection", "protocols"},
    "agents": {"selection", "protocols", "behaviours", "prosody"},
    "interfaces": {"selection", "protocols", "behaviours", "agents", "prosody"},
}
SOURCE = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for layer in ALLOWED
    for path in (ROOT / layer).rglob("*.py")
}


@cache
def imports_of(module):
    """Wherever they stand: at the top, in a function, for type checking only, or as an entry's "module:name"."""
    text = SOURCE[module].read_text()
    package = module if SOURCE[module].name == "__init__.py" else module.rpartition(".")[0]
    found = {f"{module}.{name}" for name in re.findall(r'f"{__name__}\.([\w.]+)[:"]', text)}
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), f"skerry.{package}").removeprefix(
                "skerry."
            )
            found |= {f"{base}.{a.name}" if f"{base}.{a.name}" in SOURCE else base for a in node.names}
    return found & set(SOURCE)


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_those_below_it(layer):
    imported = {
        name.split(".")[0] for module in SOURCE if module.startswith(layer) for name in imports_of(module)
    }
    assert {layer} <= imported <= {layer, *ALLOWED[layer]}


def test_no_modules_and_no_folders_import_each_other_in_a_cycle():
    graph = defaultdict(set)
    for module in SOURCE:
        for name in imports_of(module):
            graph[module].add(name)
            ours, theirs = module.split("."), name.split(".")
            parting = next((n for n, (a, b) in enumerate(zip(ours, theirs, strict=False), 1) if a != b), None)
            if parting:
                graph["/".join(ours[:parting])].add("/".join(theirs[:parting]))
    order = list(graphlib.TopologicalSorter(graph).static_order())
    assert order.index("selection.learners.knn") < order.index("selection.learners")
    assert order.index("selection/searches") < order.index("selection/run")


def test_no_folder_has_more_than_twelve_loose_modules():
    paths = (path for top in (*ALLOWED, "tests", "benchmarks") for path in (ROOT / top).rglob("*.py"))
    counts = Counter(path.parent for path in paths if path.name != "__init__.py")
    assert {folder: count for folder, count in counts.items() if count > 12} == {}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            }
