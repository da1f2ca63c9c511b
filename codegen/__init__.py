"""The build-time generator: catalog and templates in, PTX files and the C that embeds them out."""
