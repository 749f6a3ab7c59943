"""Errors that name a cause and a cure. The command line prints them without a traceback."""


class UserError(Exception):
    """Something that the user can put right."""


class InputError(UserError, ValueError):
    """A file, word or setting that cannot be used."""


class TrainingError(UserError, RuntimeError):
    """Training cannot start or go on."""


class DivergedError(TrainingError):
    """The loss or the vectors are no longer finite."""


class Notice(UserWarning):
    """The job was done, with something that the user should know."""
