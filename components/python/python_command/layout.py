"""Tells `site` and `sysconfig` where packages and commands are. Tools such as coverage ask them."""

from types import ModuleType

from python_command.site_packages import FOLDER


def adapt_site(site: ModuleType) -> None:
    vars(site).update(getsitepackages=lambda prefixes=None: [FOLDER])


def adapt_sysconfig(sysconfig: ModuleType) -> None:
    places = {"stdlib": "/python", "platstdlib": "/python", "purelib": FOLDER, "platlib": FOLDER}
    sysconfig._INSTALL_SCHEMES["posix_prefix"].update(places, scripts="/usr/bin")
