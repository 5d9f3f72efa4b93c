"""Following one animal both ways from a box that a person drew."""
