import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "skerry",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("skerry")


@pytest.fixture(scope="module")
def browser():
    """For a module at a time, since Playwright keeps an event loop running, which async tests cannot have."""
    from pages import chromium

    with chromium() as browser:
        yield browser
