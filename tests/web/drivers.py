"""Debian's Firefox and WebKit, driven by Selenium, as Playwright drives only its own.

Given a driver's path, Selenium downloads nothing and reports to nobody.
"""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from selenium import webdriver
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.file_detector import UselessFileDetector
from selenium.webdriver.remote.remote_connection import RemoteConnection
from urllib3.exceptions import ReadTimeoutError

PATIENCE = 180  # seconds: only a hang should reach it
PROGRAMS = {
    "firefox": ["firefox", "geckodriver"],
    "webkit": ["WebKitWebDriver", "Xvfb"],
}


@contextmanager
def offline(options):
    """Send all but 127.0.0.1 to a proxy: a port that we hold, and never listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{held.getsockname()[1]}"
        proxy = {"httpProxy": address, "sslProxy": address, "noProxy": ["127.0.0.1"]}
        options.set_capability("proxy", {"proxyType": "manual", **proxy})
        yield


@contextmanager
def session(service, options):
    service.start()
    try:
        config = ClientConfig(service.service_url, timeout=PATIENCE)
        connection = RemoteConnection(client_config=config)
        options.timeouts = {"script": 1000 * PATIENCE}
        with offline(options), webdriver.Remote(connection, options=options) as driver:
            driver.file_detector = UselessFileDetector()  # it can read our files
            yield driver
    finally:
        service.stop()


def environment(home):
    """Ours, but for a home in which a browser may leave what it likes."""
    kept = {name: value for name, value in os.environ.items() if "XDG_" not in name}
    return {**kept, "HOME": str(home)}


def firefox(home):
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    # geckodriver turns off updates and telemetry. What is left may not avoid the proxy.
    options.set_preference("network.proxy.allow_bypass", False)
    options.set_preference("network.proxy.failover_direct", False)
    path, env = shutil.which("geckodriver"), environment(home)
    return session(webdriver.FirefoxService(path, env=env), options)


@contextmanager
def screen():
    """The name of a new X display, as WebKitGTK cannot do without one."""
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x1100x24"]
    command += ["-dpi", "96"]  # or WebKit zooms
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            yield f":{int(xvfb.stdout.readline())}"
        finally:
            xvfb.terminate()


@contextmanager
def webkit(home):
    with screen() as display, ExitStack() as stack:
        env = {**environment(home), "DISPLAY": display, "GDK_BACKEND": "x11"}
        env["WEBKIT_DISABLE_COMPOSITING_MODE"] = "1"  # with no GPU, that is slow

        def start():
            path = shutil.which("WebKitWebDriver")
            service = webdriver.WebKitGTKService(path, env=env)
            return stack.enter_context(session(service, webdriver.WebKitGTKOptions()))

        try:
            driver = start()
        except ReadTimeoutError:
            # MiniBrowser now and then crashes as it starts, and its driver waits on.
            driver = start()
        yield driver
