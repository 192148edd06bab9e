"""What a survey must say about each person, and the words that it may use."""

ADULT_AGE = 18
REQUIRED_COLUMNS = ("age", "employment", "licence", "cars")
WEIGHT_COLUMN = "weight"
EMPLOYED, STUDENT = "employed", "student"
EMPLOYMENTS = (EMPLOYED, STUDENT, "retired", "unemployed", "other")
