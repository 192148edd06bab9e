import numpy as np
import pandas as pd
import pytest

from models.errors import InputError
from models.population.roles import with_roles
from models.population.settings import PopulationSettings
from workers.people.survey_file import read_survey

HEADER = "person_id,age,employment,licence,cars,weight,commune"
ROWS = ["1,34,employed,yes,1,1.5,Wépion", "2,8,,,1,2.25,007", "3,71,retired,no,0,0.5,NA"] * 7
CLEAN = "\n".join([HEADER, *ROWS])


def read(tmp_path, content, name="people.csv", **declared):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    settings = PopulationSettings(**declared)
    survey = read_survey(tmp_path / name, settings, settings)
    people = with_roles(survey.people, settings, np.random.default_rng(0))
    return people.assign(weight=survey.weights).reset_index(drop=True)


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


def test_utf_8_is_read_as_such_however_rare_its_letters(tmp_path):
    assert read(tmp_path, CLEAN.replace("Wépion", "舅豢唤担"))["commune"][0] == "舅豢唤担"


def test_a_saved_index_does_not_hide_the_header(tmp_path):
    pd.DataFrame({"a": ["x", "y"] * 10, "b": ["u", "v"] * 10}).to_csv(tmp_path / "saved.csv")
    assert read_survey(tmp_path / "saved.csv", PopulationSettings()).people.columns.tolist() == ["a", "b"]


def test_parquet_gives_the_same_as_csv(tmp_path):
    clean = read(tmp_path, CLEAN)
    pd.testing.assert_frame_equal(read(tmp_path, clean.to_parquet(), "people.parquet"), clean)


def test_a_declared_mapping_reads_a_surveys_own_columns_and_words(tmp_path):
    rows = ["25-34 years,Full time,no,Full,2 cars,3", "Under 5,not asked,,,3+,1", "85 or older,No job,yes,,0 (none),1"]
    people = read(
        tmp_path,
        "\n".join(["Years,Job,At school,Permit,Vehicles,Factor", *rows * 50]),
        weight="Factor",
        columns={"age": "Years", "employment": "job", "student": "At school", "licence": "permit", "cars": "vehicles"},
        values={"employed": "full time", "licence": ["Full"]},
    )
    ages = people.groupby("years", sort=False)["age"].agg(["min", "max"]).to_numpy().tolist()
    assert ages == [[25, 34], [0, 4], [85, 94]]
    # The oldest did not answer on the licence, so they have that of the adults who did.
    assert people[["employment", "licence", "cars", "weight"]].head(3).to_numpy().tolist() == [
        ["employed", True, 2, 3],
        ["other", False, 3, 1],
        ["student", True, 0, 1],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("licence", "license"),
            'no column "licence". .*population.columns.licence. Did you mean "license"',
        ),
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
