"""The layers import only downwards, and the docs link only to what exists."""

import ast
import re

import pytest

from support import ROOT

ALLOWED = {
    "selection": set(),
    "prosody": set(),
    "protocols": {"selection"},
    "behaviours": {"selection", "protocols"},
    "agents": {"selection", "protocols", "behaviours", "prosody"},
}


def layers_imported(path):
    depth = len(path.relative_to(ROOT).parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level == depth:
            yield (node.module or node.names[0].name).split(".")[0]


@pytest.mark.parametrize("layer", ALLOWED)
def test_a_layer_imports_only_those_below_it(layer):
    imported = {name for path in (ROOT / layer).rglob("*.py") for name in layers_imported(path)}
    assert imported <= ALLOWED[layer] | {layer}
    assert bool(imported) == bool(ALLOWED[layer])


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
