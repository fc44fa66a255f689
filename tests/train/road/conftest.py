import pytest

pytest.importorskip("timm", reason="needs the train extra")
