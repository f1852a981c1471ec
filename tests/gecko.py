"""A fixture that drives real Firefox by Marionette, with a virtual authenticator."""

import json
import os
import socket
import subprocess

import pytest
from harness import PATIENCE, eventually, kill, program
from marionette_driver import By, errors
from marionette_driver.marionette import Marionette
from marionette_driver.webauthn import WebAuthn

PREFERENCES = {
    # Marionette picks a free port, and writes it in the profile.
    "marionette.port": 0,
    "security.webauth.webauthn_enable_softtoken": True,
    "security.webauth.webauthn_enable_usbtoken": False,
    # Marionette turns off most background traffic. The rest goes to a proxy that refuses it.
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.dns.native_https_query": False,
    "network.trr.mode": 5,
}


class Firefox:
    """One person's Firefox. `driver` is the Marionette session, for anything else."""

    def __init__(self, driver):
        self.driver = driver

    def goto(self, url):
        self.driver.navigate(url)

    def click(self, text):
        """Clicks the first button, link or label that contains `text`, once there is one."""
        path = f'//*[self::button or self::a or self::label][contains(., "{text}")]'
        self.retry(lambda: self.driver.find_element(By.XPATH, path).click() or True)

    def text(self, selector="body"):
        return self.driver.find_element(By.CSS_SELECTOR, selector).text

    def wait_for(self, text, selector="body"):
        """Waits until the first element that matches `selector` shows `text`."""
        self.retry(lambda: text in self.text(selector))

    def retry(self, step):
        """Repeats `step` until it returns true, as the page may be loading or changing."""

        def attempt():
            try:
                return step()
            except (errors.NoSuchElementException, errors.StaleElementException):
                return False

        try:
            eventually(attempt)
        except AssertionError:
            pytest.fail(f"Firefox still shows:\n{self.text()}")


@pytest.fixture
def firefox(tmp_path_factory):
    """A `Firefox` with a new profile. It can reach only loopback."""
    executable, profile = program("firefox-esr", "firefox"), tmp_path_factory.mktemp("firefox")
    # The proxy is a port that is bound, so that nothing else takes it, and is not listened on.
    with socket.socket() as proxy, (profile / "output.log").open("w") as log:
        proxy.bind(("127.0.0.1", 0))
        ports = {f"network.proxy.{kind}_port": proxy.getsockname()[1] for kind in ("http", "ssl")}
        settings = (PREFERENCES | ports).items()
        lines = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in settings]
        (profile / "user.js").write_text("".join(lines))
        process = subprocess.Popen(
            [executable, "--headless", "--marionette", "--no-remote", "--profile", profile],
            env=os.environ | {"HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            active = profile / "MarionetteActivePort"
            port = eventually(lambda: active.exists() and active.read_text())
            driver = Marionette(port=int(port), socket_timeout=PATIENCE)
            driver.start_session()
            device = {"protocol": "ctap2", "transport": "internal", "hasResidentKey": True}
            device |= {"hasUserVerification": True, "isUserVerified": True}
            WebAuthn(driver).add_virtual_authenticator(device)
            yield Firefox(driver)
            driver.delete_session()
        finally:
            kill(process)
