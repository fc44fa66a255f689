import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from train.driver.table import number, one_of, read_table

COLUMNS = {"file": str, "yaw": number, "eyes": one_of("open", "closed")}


@pytest.mark.parametrize(
    "text",
    [
        "file,yaw,eyes\na.jpg,1.5,open\n",
        "\ufeffFile;Yaw;Eyes\r\na.jpg;1,5;Open\r\n;;\r\n",
        'My labels\n\neyes\tnote\tyaw\tfile\nopen\t\t1.5\t"a.jpg"',
        'file, yaw, eyes\n\n "a.jpg", 1.5 , open',
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text, "utf-8")
    assert read_table(tmp_path / "labels.csv", COLUMNS) == [{"file": "a.jpg", "yaw": 1.5, "eyes": "open"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a header"),
        ("file,yaw,eyes", "no rows"),
        ("file,yaw,eyes\na,nan,open", "line 2: yaw"),
        ("file,yaw,eyes\n\na,1,ajar", "line 3: eyes"),
        ("file,yaw,eyes\na,1", "line 2 has no eyes"),
    ],
)
def test_the_cause_is_named(tmp_path, text, cause):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_table(tmp_path / "labels.csv", COLUMNS)


@given(st.binary(max_size=40))
def test_any_bytes_give_rows_or_one_line(tmp_path_factory, body):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(b"file,yaw,eyes\n" + body)
    try:
        assert all(row.keys() == COLUMNS.keys() for row in read_table(path, COLUMNS))
    except UserError as error:
        assert "\n" not in str(error)
