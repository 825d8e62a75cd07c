"""The operator's page, in a real browser. It needs Debian's chromium and chromium-driver."""

import shutil

import pytest
from selenium import webdriver

from services import Service, configure, eventually

KEY = '<img src=x onerror="document.title=1">'


@pytest.fixture
def browser():
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is absent")
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--disable-background-networking"):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


def test_the_token_an_explanation_a_lab_value_and_a_lost_service(browser, tmp_path, monkeypatch):
    def part(name):
        return browser.find_element("id", name)

    monkeypatch.setenv("MILL_TOKEN", token := "a-token-of-some-length")
    with Service(configure(tmp_path, 'token_env = "MILL_TOKEN"'), token=token) as service:
        found = service("estimate", {"inputs": {"exit_temp": 1130, "travel_time": 18}, "key": KEY})
        browser.get(service.url)
        eventually(part("token").is_displayed)
        part("token").send_keys(f"{token}\n")
        eventually(lambda: KEY in part("status").text)
        assert float(part("value").text) == pytest.approx(found[1]["value"], abs=0.06)
        part("trend").click()
        eventually(lambda: "if exit_temp is" in part("explanation").text)
        part("measured").send_keys("1085.5\n")
        eventually(lambda: "Measured 1085.5. The sensor has learned" in part("explanation").text)
        assert not browser.find_elements("tag name", "img")
    eventually(lambda: "not up to date" in part("alarms").text)


def test_the_demo_estimates_and_scores_its_shadow():
    with Service("--demo", "--port", 0) as service:
        eventually(lambda: (service("health")[1]["shadow"] or {}).get("measurements"), 60)
        assert service("/")[1].startswith("<!doctype html>")
    assert service.process.returncode == 0
