"""From what a user typed to what is searched for."""
