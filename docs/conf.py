"""Sphinx settings. The examples in these pages are run by the test suite."""

from penselect import __version__

project, release, author = "penselect", __version__, "The penselect developers"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "cyclopts.ext.sphinx"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_default_options = {"exclude-members": "set_fit_request,set_score_request"}
napoleon_use_ivar = True
html_theme_options = {"page_width": "1100px"}
