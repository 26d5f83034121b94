"""The manual: `sphinx-build docs docs/_build`."""

import shutil
from pathlib import Path

import treeviz

project = html_title = "treeviz"
release = treeviz.__version__
copyright = "the treeviz authors"

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
html_theme = "furo"
html_extra_path = ["live"]
myst_heading_anchors = 3
myst_enable_extensions = ["dollarmath"]
autodoc_member_order = "bysource"
autodoc_typehints = "none"
default_role = "literal"

# The notebooks are committed with their pictures, outside the folder that Sphinx reads.
nb_execution_mode = "off"
_HERE = Path(__file__).parent
shutil.copytree(_HERE.parent / "notebooks", _HERE / "notebooks", dirs_exist_ok=True)
