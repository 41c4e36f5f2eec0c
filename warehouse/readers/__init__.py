"""Readers: a user's file in, a raw table out."""
