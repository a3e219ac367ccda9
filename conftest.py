import pytest

# These import PySpark, which is an extra.
collect_ignore = ["src/tabwitness/scan/spark", "src/tabwitness/dataset/saving/at_addresses.py"]


@pytest.fixture(autouse=True)
def examples_in_their_own_folder(request):
    """So that an example in the manual may write files."""
    if isinstance(request.node, pytest.DoctestItem):
        request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
