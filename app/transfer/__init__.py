"""The dialogs that export and import tracks."""
