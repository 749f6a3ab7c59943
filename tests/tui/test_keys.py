from importlib import import_module

from w2vtui.tui.app import Dashboard
from w2vtui.tui.keys import Verb
from w2vtui.tui.page import Page
from w2vtui.tui.screens import SCREENS

PAGES = [getattr(import_module(f"w2vtui.tui.screens.{name}"), f"{name.title()}Page") for name in SCREENS]


def test_no_key_has_two_meanings():
    keys = [key for verb in Verb for key in verb.value.split(",")]
    assert len(keys) == len(set(keys))


def test_screens_bind_only_verbs_and_leave_the_apps_keys_alone():
    everywhere = {binding.key for binding in Dashboard.BINDINGS}
    for page in (Page, *PAGES):
        assert {binding.key for binding in page.BINDINGS} <= {verb.value for verb in Verb} - everywhere
