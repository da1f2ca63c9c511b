"""The one exception that is a message for the person running make, and not a bug."""


class BuildError(Exception):
    """Stops the build. The text names the cause and, where there is one, the way out."""
