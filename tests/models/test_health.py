import pytest

from models.health import TROUBLES, HealthSettings, diagnose


@pytest.mark.parametrize(
    ("troubles", "limits", "healthy"),
    [
        ({"teleported": 10}, {}, True),
        *(({trouble: 11}, {}, False) for trouble in TROUBLES),
        ({"teleported": 6, "stuck": 6}, {}, False),
        ({"teleported": 6, "stuck": 6}, {"max_share": 0.02}, True),
        ({"teleported": 40, "stuck": 6}, {"teleported": 0.05}, True),
        ({"teleported": 40, "stuck": 11}, {"teleported": 0.05}, False),
        ({"unroutable": 1}, {"unroutable": 0}, False),
    ],
)
def test_health_of_a_thousand_vehicles(troubles, limits, healthy):
    assert (diagnose(1000, dict.fromkeys(TROUBLES, 0) | troubles, HealthSettings(**limits)) == []) == healthy


def test_an_empty_simulation_is_not_healthy():
    assert diagnose(0, dict.fromkeys(TROUBLES, 0), HealthSettings()) == ["no vehicle departs in the simulated time"]
