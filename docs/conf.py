"""Sphinx's settings for the manual. Build it with ``make docs``."""

import inspect
import re
from importlib.metadata import version as installed_version

from pygments.lexers.special import TextLexer

project = "mclp"
release = installed_version("mclp-classifier")

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_heading_anchors = 3  # the anchors that a git host gives, so that one link works in both

html_theme = "furo"
html_title = "mclp"
html_show_copyright = False
html_copy_source = False
html_static_path = ["tables.css"]
html_css_files = ["tables.css"]
toc_object_entries_show_parents = "hide"

autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
# These two let one line describe several names, as in "l1, l2: The weights".
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]

OF_SCIKIT_LEARN = re.compile(r"set_\w+_request|get_metadata_routing|score")
TITLED_BLOCK = re.compile(r'^```(\w+) title="([^"]+)"$', re.MULTILINE)


def skip_member(app, what, name, member, skip, options):
    """Leave out scikit-learn's own methods, and what the class's docstring describes."""
    if OF_SCIKIT_LEARN.fullmatch(name):
        return True
    if isinstance(member, property):
        return skip or (name.endswith("_") and not member.__doc__)
    return skip or not (inspect.isroutine(member) or name.isupper())


def keep_formulas(app, what, name, member, options, lines):
    """An indented block after an empty line is a formula, which is shown as it is written."""
    for at in reversed(range(2, len(lines))):
        above, between, line = lines[at - 2 : at + 1]
        if line.startswith(" ") and not between and not above.startswith(" "):
            lines[at:at] = [".. code-block:: text", ""]


def name_files(app, page, source):
    """A block with a title is a file that the page goes on to use, so show its name."""
    source[0] = TITLED_BLOCK.sub(r"```{code-block} \1\n:caption: \2\n", source[0])


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("autodoc-skip-member", skip_member)
    app.connect("autodoc-process-docstring", keep_formulas, priority=400)  # before Napoleon
    app.connect("source-read", name_files)
