"""Checking, saving and restoring the stored data, in a folder or in a cluster."""
