"""Building the product's plain objects in a line."""

from w2vtui.specs.settings import SPECS


def settings_for(model, **given):
    return SPECS[model](**given)
