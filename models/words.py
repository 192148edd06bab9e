"""Words that mean the same in any table."""

MISSING = ("", "na", "n/a", "nan", "null", "none", "#n/a", "-", "--")
YES_OR_NO = dict.fromkeys(("yes", "y", "true", "1", "1.0"), True) | dict.fromkeys(
    ("no", "n", "false", "0", "0.0"), False
)
