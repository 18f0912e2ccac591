"""The base of every error that users are meant to read. Anything else that is raised is a bug."""


class NewsmeshError(Exception):
    """Its message names the cause in plain words and, where there is one, the fix."""


class NotFoundError(NewsmeshError):
    """The feed, article, watch or heading that was asked for does not exist."""
