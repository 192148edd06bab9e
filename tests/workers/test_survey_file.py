import pandas as pd
import pytest

from models.errors import InputError
from workers.survey_file import read_survey

HEADER = "person_id,age,employment,licence,cars,weight,commune"
ROWS = ["1,34,employed,yes,1,1.5,Wépion", "2,8,,,1,2.25,007", "3,71,retired,no,0,0.5,NA"] * 7
CLEAN = "\n".join([HEADER, *ROWS])


def read(tmp_path, content):
    (tmp_path / "people.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_survey(tmp_path / "people.csv")


def test_a_clean_survey(tmp_path):
    assert read(tmp_path, CLEAN).head(3).to_dict("list") == {
        "age": [34, 8, 71],
        "employment": ["employed", "other", "retired"],
        "licence": [True, False, False],
        "cars": [1, 1, 0],
        "weight": [1.5, 2.25, 0.5],
        "commune": ["Wépion", "007", "NA"],
    }


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", " , ").replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        "Survey of 2024, wave 1\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace(HEADER, HEADER.upper().replace("_", " ")).replace("yes", "TRUE").replace("retired", "Retired"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("Wépion", "WÉPION", 1),
    ],
    ids=["semicolons", "utf-16", "spaces", "windows", "title", "case", "trailing", "category"],
)
def test_a_survey_as_people_save_it_gives_the_clean_result(tmp_path, content):
    pd.testing.assert_frame_equal(read(tmp_path, content), read(tmp_path, CLEAN))


def test_parquet_gives_the_same_as_csv(tmp_path):
    clean = read(tmp_path, CLEAN)
    clean.to_parquet(tmp_path / "people.parquet")
    pd.testing.assert_frame_equal(read_survey(tmp_path / "people.parquet"), clean)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("licence", "license"), 'no column "licence". Is it "license"'),
        (CLEAN.replace("retired", "retierd", 1), 'row 4: employment is "retierd".*Did you mean "retired"'),
        (CLEAN.replace("34", "-9", 1), 'row 2: age is "-9"'),
        (CLEAN.replace("1.5", "1.500").replace("2.25", "850").replace("0.5", "9"), 'row 2: weight is "1.500"'),
        (CLEAN.replace("Wépion", "a,b", 1), "row 2: 8 cells under 7"),
        (HEADER, "has 0 respondents"),
        ("", "is empty"),
    ],
)
def test_a_wrong_survey_gets_the_row_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)
