"""What a day's travel needs to know about each person, and the words for it."""

ADULT_AGE = 18
REQUIRED_COLUMNS = ("age", "employment", "licence", "cars")
EMPLOYED, STUDENT = "employed", "student"
EMPLOYMENTS = (EMPLOYED, STUDENT, "retired", "unemployed", "other")
